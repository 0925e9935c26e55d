"""The tokens that a field's value stands for. A ValueError says why there are none."""

import math
import re
from typing import Any

from wv_cli.io.decoding import BOM, SENTENCE_BREAK, without_surrogates
from wv_cli.io.fields import dotted_names
from wv_cli.runtime.wording import some_of

_LINE_ENDS = re.compile("\r\n|[\r\n\0]")


def as_unicode(value: Any, errors: str, encoding: str = "utf-8") -> Any:
    """With its bytes decoded and its strings made valid, as `errors` says."""
    if isinstance(value, list):
        return [as_unicode(each, errors, encoding) for each in value]
    if isinstance(value, bytes):
        try:
            return value.decode(encoding, errors)
        except UnicodeError as error:
            raise ValueError(
                f"is not {encoding} text; name its `encoding`, or get past stray bytes with "
                "`errors` replace"
            ) from error
    return without_surrogates(value, errors) if isinstance(value, str) else value


def token_of(value: Any) -> str:
    """Empty for null. A token cannot hold a line end, so that becomes a space."""
    if isinstance(value, str):
        return value if value.isprintable() else _LINE_ENDS.sub(" ", value).replace(BOM, "")
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    if isinstance(value, float):  # pandas makes floats of ids once one is missing
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, dict):
        inside = some_of(list(dotted_names(value)), 20)
        raise ValueError(f"is an object; add a dot and one of its fields: {inside}")
    if isinstance(value, list | tuple):
        raise ValueError("is a list, where one value is needed")
    return str(value)


def tokens_of(value: Any) -> list[str]:
    """A list's elements, of which a list is a sentence; or the one token of any other value."""
    if not isinstance(value, list):
        value = [value]
    elif set(map(type, value)) == {str} and "".join(value).isprintable():
        return list(filter(None, value))
    tokens = []
    for each in value:
        if not isinstance(each, list):
            tokens.append(token_of(each))
        elif sentence := tokens_of(each):
            tokens += [*sentence, SENTENCE_BREAK]
    return list(filter(None, tokens))
