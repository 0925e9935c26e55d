"""What is refused as plain text, by its name or an exact mark. All else is text."""

import json
import re

from wv_cli.io.output import content_suffix
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import LABEL_PREFIX, TextOptions

_JSON = "JSON; name the field of text with `field`"
_XML = "XML; extract its text"
_TABLE = (
    "a table; name the column of text with `field`, or that of a log's items with `field` and of "
    "its sessions with `group_by`, or read each row as a basket with `delimiter`"
)
_BY_SUFFIX = {".csv": _TABLE, ".tsv": _TABLE, ".json": _JSON, ".jsonl": _JSON, ".xml": _XML}
_SAMPLED_CHARACTERS = 1 << 16
_LONGEST_SEGMENTED = 8  # characters in the average token
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
UNSPACED = "text without spaces between its words; run it through a segmenter such as jieba"


def _opens_with_json(start: str) -> bool:
    if not (opening := re.match(r'\s*\{\s*"', start)):
        return False
    line, end, _ = start[opening.start() :].lstrip().partition("\n")
    try:
        json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return not end and len(start) > _SAMPLED_CHARACTERS  # The record is longer than the block.
    return True


def check_is_text(start: str, name: str) -> None:
    """Refuse the file that begins with `start` if it holds records or markup."""
    kind = _BY_SUFFIX.get(content_suffix(name))
    if kind is None and _opens_with_json(start):
        kind = _JSON
    if kind is None and start.startswith("<?xml "):
        kind = _XML
    if kind:
        raise DataError(f"{name} is {kind}; or read it as lines of text with `plain_text`")


def lacks_spaces(start: str, options: TextOptions) -> bool:
    """Return whether whole sentences would become words, as in Chinese or Thai."""
    text = start[:_SAMPLED_CHARACTERS]
    if options.token_pattern not in (None, "words") or text.startswith(LABEL_PREFIX):
        return False
    if text.isascii() or not _UNSPACED.search(text, 0, 1000):
        return False
    count = len(_UNSPACED.findall(text))
    is_enough = count > 500 or text.count("\n") > 2  # A line or two may be of any language.
    return is_enough and count > _LONGEST_SEGMENTED * len(text.split())
