"""Word vectors. The names in `__all__` are the public API; everything else is internal."""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from wv_cli.api.classifier import Classifier
    from wv_cli.api.studies import bias, drift
    from wv_cli.api.training import train
    from wv_cli.api.vectors import Vectors, load

__all__ = ["Classifier", "Vectors", "bias", "drift", "load", "train"]
__version__ = "0.3.0"

_HOMES = {
    "Classifier": "classifier",
    "Vectors": "vectors",
    "bias": "studies",
    "drift": "studies",
    "load": "vectors",
    "train": "training",
}


def __getattr__(name: str) -> _typing.Any:
    # Imported on first use, so that `wv --help` loads neither NumPy nor Numba.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_importlib.import_module(f"{__name__}.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
