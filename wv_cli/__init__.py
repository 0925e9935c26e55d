"""Word vectors. The names in `__all__` are the public API; everything else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wv_cli.training.api import train
    from wv_cli.vectors.vectors import Vectors, load

__all__ = ["Vectors", "load", "train"]
__version__ = "0.1.0"

_HOMES = {"Vectors": "vectors.vectors", "load": "vectors.vectors", "train": "training.api"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `wv --help` loads neither NumPy nor Numba.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
