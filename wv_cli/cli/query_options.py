"""Options of the commands that read a vector file."""

from typing import Annotated

from typer import Option

Partial = Annotated[
    bool, Option("--partial", help="Use the whole rows of a vector file that was cut short.")
]
ListEncoding = Annotated[
    str, Option("--encoding", metavar="NAME", help="Encoding of word lists and typed queries.")
]
AnswerCount = Annotated[int, Option("-k", min=1, metavar="K", help="Answers for each query.")]
TopCandidates = Annotated[
    int | None, Option("--top", min=1, metavar="N", help="Answer only from the first N words.")
]
AmongFile = Annotated[
    str | None,
    Option("--among", metavar="FILE", help="Answer only from these words, one on each line."),
]
