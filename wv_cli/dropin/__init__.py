"""Stand-ins for other libraries, so that a program changes one import and nothing else."""

import sys
from importlib import import_module
from importlib.util import find_spec

__all__ = ["install"]

_FASTTEXT_MODULES = ("fasttext", "fasttext.FastText", "fasttext.util")


def install() -> None:
    """Let the rest of this process, other people's libraries included, import the stand-ins.

    Call it first: a name that a module has already imported keeps its meaning there.
    """
    _install_fasttext()
    if find_spec("gensim"):
        import_module(f"{__name__}.gensim.installing").install()


def _install_fasttext() -> None:
    for name in _FASTTEXT_MODULES:
        sys.modules[name] = import_module(f"{__name__}.{name}")
    sys.modules["fasttext.util.util"] = sys.modules["fasttext.util"]  # its file, in fastText
