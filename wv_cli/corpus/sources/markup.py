"""Noticing that text which is read as plain lines is something else. It is read all the same."""

import re

_SAMPLED_BYTES, _SAMPLED_LINES = 1 << 16, 50
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LONGEST_SEGMENTED = 8  # characters in the average token
_EXTRACT = "so its markup becomes words; extract the text first"
_KINDS = {
    r'\s*[\[{]\s*[{"]': f"JSON, {_EXTRACT}, as with: jq -r .text",
    r".*</(?!s>)[\w:]+>|\s*<[\w:?!]+[^<>]*[ /][^<>]*>": f"XML or HTML, {_EXTRACT}",
    r'.*[^\s,;][,;]("|[^\s\d])|[^\s,;]*[,;]\d|.*\d[,;]\d+[.,;]': f"CSV, {_EXTRACT}",
    r"[^\t]*\t[^\t]*\w \w": f"a table with tabs, {_EXTRACT}, as with: cut -f 2",
}


def what_else(block: bytes) -> str | None:
    """What the text that starts with `block` seems to be, and the remedy."""
    text = block[:_SAMPLED_BYTES].decode(errors="ignore")
    lines = [line[:2000] for line in text.split("\n")[:_SAMPLED_LINES] if line.strip()]
    for pattern, kind in _KINDS.items():
        if 3 * sum(bool(re.match(pattern, line)) for line in lines) > 2 * len(lines):
            return kind
    if not text.isascii() and len(_UNSPACED.findall(text)) > _LONGEST_SEGMENTED * len(text.split()):
        return "text without spaces between its words; run it through a segmenter such as jieba"
    return None
