"""The options of every command that reads a corpus."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wv_cli.text.options import TextOptions

CorpusPaths = Annotated[
    list[str],
    Argument(
        metavar="CORPUS...",
        help="Files, folders or - for stdin; plain, gzip, bzip2, xz or zstd. A line is a sentence.",
    ),
]
MinCount = Annotated[int, Option(min=0, max=2**62, help="Leave out words seen fewer times.")]
MaxVocab = Annotated[
    int | None, Option(min=1, max=2**62, help="Keep only this many of the most frequent words.")
]
TextOutput = Annotated[
    str, Option("--output", "-o", metavar="FILE", help="Write here instead of to stdout.")
]


def _text_options(
    encoding: Annotated[str, Option(metavar="NAME", help="Encoding of the text.")] = "utf-8",
    errors: Annotated[
        Literal["strict", "replace", "ignore"], Option(help="What to do with undecodable bytes.")
    ] = "strict",
    split_sentences: Annotated[
        bool, Option("--split-sentences", help="End a window after a token that ends in . ! or ?")
    ] = False,
    strip_punctuation: Annotated[
        bool, Option("--strip-punctuation", help="Remove punctuation from the edges of tokens.")
    ] = False,
    lemmatize: Annotated[
        str | None, Option(metavar="LANG", help="Use dictionary forms: holds becomes hold.")
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Put words in lower case.")] = False,
    temp_dir: Annotated[
        str | None, Option(metavar="FOLDER", help="Where the spool goes (four bytes a token).")
    ] = None,
) -> None:
    """Only its signature is used: one parameter for each field of TextOptions that users set."""


def with_text_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the flags above in place of the command's keyword-only `text: TextOptions`."""
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "text"]
    added = inspect.signature(_text_options).parameters

    @wraps(command)
    def run(**arguments: Any) -> None:
        text = TextOptions(**{name: arguments.pop(name) for name in added})
        text.check()
        command(**arguments, text=text)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *added.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
