"""`wv info`."""

import json
from typing import Any

from wv_cli.cli.options import AsJson, Partial, VectorsPath
from wv_cli.cli.rows import print_rows
from wv_cli.io.output import open_output
from wv_cli.io.paths import STANDARD_STREAM


def _shown(value: Any) -> str:
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value)


def info_command(
    path: VectorsPath,
    partial: Partial = False,
    as_json: AsJson = False,
) -> None:
    """Describe a vector file: its format, words and size, and the settings that made it.

    \b
    Example:
      wv info vectors.bin
    """
    from wv_cli.formats.reading import read_model
    from wv_cli.vectors.description import describe

    facts = describe(*read_model(path, partial=partial, for_queries=True)).items()
    # Settings are not scores: six decimals would turn a rate of 1e-7 into 0.
    if as_json:
        with open_output(STANDARD_STREAM) as file:
            for key, value in facts:
                file.write(json.dumps({"key": key, "value": value}).encode() + b"\n")
    else:
        print_rows(("key", "value"), [(_shown(key), _shown(value)) for key, value in facts])
