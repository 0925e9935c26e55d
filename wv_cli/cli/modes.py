"""Commands that read a corpus only with a flag: `eval --next`, `bias --train`, `drift --train`."""

from collections.abc import Mapping
from typing import Any

from wv_cli.base.declarations import declared
from wv_cli.base.delimited import TableOptions
from wv_cli.base.errors import OptionError

TABLE_OPTIONS = tuple(declared(TableOptions))


def refuse_without(flag: str, given: Mapping[str, Any], allowed: tuple[str, ...] = ()) -> None:
    """Options that are None were not given."""
    for name, value in given.items():
        if value is not None and name not in allowed:
            option = "-k" if name == "k" else f"`{name}`"
            raise OptionError(f"{option} means nothing without {flag}")


def table_options(given: Mapping[str, Any]) -> TableOptions:
    options = TableOptions(**{name: given[name] for name in TABLE_OPTIONS if name in given})
    options.check()
    return options
