"""Options and set-up of the commands that read a vector file."""

import os
from typing import Annotated

from typer import Option

from wv_cli.base.threads import usable_cores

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


def search_threads() -> int:
    """How many threads should search. Call it before NumPy is imported.

    Threads that each take a batch of queries keep every core busy; BLAS's own threads idle
    between products. A user who has set the number of BLAS threads gets just those.
    """
    if {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"} & set(os.environ):
        return 1
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    return min(usable_cores(), 16)  # each holds a tile of scores
