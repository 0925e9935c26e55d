from importlib import import_module
from typing import Annotated, Literal

from typer import Argument, Context, Exit

# Everything after the program's name is the program's own, whatever it looks like.
CONTEXT_SETTINGS = {"allow_extra_args": True, "allow_interspersed_args": False}

Program = Literal[
    "word2vec", "word2phrase", "distance", "word-analogy", "compute-accuracy", "fasttext"
]


def classic_command(
    context: Context,
    program: Annotated[
        Program,
        Argument(
            metavar="PROGRAM [ARGS]...",
            help="word2vec, word2phrase, distance, word-analogy, compute-accuracy or fasttext. "
            "Without arguments, each prints its usage.",
        ),
    ],
) -> None:
    """Run one of the original word2vec programs, or fastText, with its own flags and output.

    \b
    Example:
      wv classic word2vec -train corpus.txt -output classic.bin -cbow 0 -binary 1
      echo king | wv classic distance classic.bin
    """
    home = program if program in ("word2vec", "word2phrase", "fasttext") else "queries"
    run = getattr(import_module(f"wv_cli.cli.classic.{home}"), program.replace("-", "_"))
    raise Exit(run(context.args))
