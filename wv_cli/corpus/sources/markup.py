"""Noticing that text which is read as plain lines is something else. It is read all the same."""

import re

_SAMPLED_CHARACTERS, _SAMPLED_LINES = 1 << 16, 50
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LONGEST_SEGMENTED = 8  # characters in the average token
_MARKUP = "so its markup becomes words"
_FOR_TABLES = "name the column of text with `field`, or read baskets with `delimiter`"
_XML = f"XML or HTML, {_MARKUP}; extract the text first"
_KINDS = {
    r'\s*[\[{]\s*[{"]': f"JSON, {_MARKUP}; name the field of text with `field`",
    r".*</(?!s>)[\w:]+>|\s*<[\w:?!]+[^<>]*[ /][^<>]*>": _XML,
    r'.*[^\s,;][,;]("|[^\s\d])|[^\s,;]*[,;]\d|.*\d[,;]\d+[.,;]': f"CSV, {_MARKUP}; {_FOR_TABLES}",
    r"[^\t]*\t[^\t]*\w \w": f"a table with tabs, {_MARKUP}; {_FOR_TABLES}",
}


def what_else(block: str) -> str | None:
    """What the text that starts with `block` seems to be, and the remedy."""
    text = block[:_SAMPLED_CHARACTERS]
    lines = [line[:2000] for line in text.split("\n")[:_SAMPLED_LINES] if line.strip()]
    for pattern, kind in _KINDS.items():
        if 3 * sum(bool(re.match(pattern, line)) for line in lines) > 2 * len(lines):
            return kind
    if not text.isascii() and len(_UNSPACED.findall(text)) > _LONGEST_SEGMENTED * len(text.split()):
        return "text without spaces between its words; run it through a segmenter such as jieba"
    return None
