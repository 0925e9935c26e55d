"""The file of `wv phrases --save`: JSON with the text options, and the pairs of each pass."""

import json
from collections.abc import Mapping
from typing import Any

from wv_cli.io.decoding import Limit, read_lines
from wv_cli.io.paths import input_name
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log
from wv_cli.settings.reading import with_prose
from wv_cli.text.tokenizer import Tokenizer

_VERSION = 1
_LIMIT = Limit("a file of phrases", 2_000_000, 60_000_000)  # a model file's header must hold it
_OPTIONS = ("lowercase", "strip_punctuation", "split_sentences", "lemmatize", "token_pattern")


def phrase_file(tokenizer: Tokenizer) -> bytes:
    """A pair stands on each line, so that people can read and remove them."""

    def dump(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    options = {name: getattr(tokenizer, name) for name in _OPTIONS if getattr(tokenizer, name)}
    passes = ["[\n" + ",\n".join(map(dump, pairs)) + "\n]" for pairs in tokenizer.joins or ()]
    text = (
        f'{{"wv_phrases": {_VERSION}, "options": {dump(options)}, '
        f'"passes": [{", ".join(passes)}]}}\n'
    )
    if len(text) > _LIMIT.characters or text.count("\n") > _LIMIT.lines:
        raise DataError(f"over {_LIMIT.lines:,} phrases cannot be saved; raise --threshold")
    return text.encode()


def with_phrases(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return these settings, over the joins and the text options in their file of `phrases`."""
    given = with_prose(given)
    if given.get("phrases") is None:
        return given
    name, text = input_name(given["phrases"]), read_lines(given["phrases"], limit=_LIMIT)
    try:
        content = json.loads("\n".join(text))
        if content["wv_phrases"] != _VERSION:
            raise ValueError("it needs a later release")
        learned = {each: content["options"].get(each) for each in _OPTIONS}
        Tokenizer(**learned, joins=content["passes"]).check()
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
        if isinstance(error, DataError) and not isinstance(error, OptionError):
            raise  # an extra is missing
        cause = f" ({error})" if isinstance(error, ValueError) else ""
        raise DataError(
            f"{name} is not a file of phrases{cause}; write one with: wv phrases --save FILE"
        ) from error
    for each, value in learned.items():
        if each in given and (given[each] or None) != (value or None):
            log.warning(
                f"the phrases of {name} were learned with another `{each}`, so some may not be "
                "found; give `wv phrases` the same text options"
            )
    chosen = {each: value for each, value in learned.items() if value}
    return {**chosen, "joins": content["passes"], **given}
