"""How kernels are compiled and cached."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: it would let LLVM delete the checks for NaN.
_OPTIONS = {"nogil": True, "error_model": "numpy"}
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES + repr(config.BOUNDSCHECK).encode()).hexdigest()[:12]
_cache_is_writable = True


@cache
def _quick_cache() -> Any:
    """Numba's own cache first imports its whole compiler and SciPy's BLAS, which is half of a
    small run's time. Finished code needs only the runtime. All of this is private to Numba, so
    if any of it fails, the public way serves.
    """
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class QuickCache(FunctionCache):  # type: ignore[misc]
        def load_overload(self, signature: Any, context: Any) -> Any:
            with suppress(Exception):
                rtsys.initialize(context)
                return self._load_overload(signature, context)
            return super().load_overload(signature, context)

    return QuickCache


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    global _cache_is_writable
    # Numba watches only the function's own file. With a digest of all kernels in the name of
    # the cache entry, a change to a helper elsewhere can never leave old code running.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        compiled = njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # raised when no cache folder is writable
        _cache_is_writable = False
        return cast(Function, njit(**_OPTIONS)(function))
    with suppress(Exception):
        compiled._cache = _quick_cache()(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It may use arrays but not create them."""
    # Without Numba's runtime, passing an array costs no atomic reference count.
    options = {"_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}
    return cast(Function, njit(**options, **_OPTIONS)(function))


@cache
def _announce_compilation() -> None:
    log = logging.getLogger("wv_cli")
    if _cache_is_writable:
        log.info("Compiling for this CPU. It takes some seconds; later runs reuse the result.")
    else:
        log.warning(
            "compiling for this CPU on every run, as no cache folder is writable; "
            "set NUMBA_CACHE_DIR to a writable folder to keep the result"
        )


class _CompilationListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__qualname__.endswith(_DIGEST):
            _announce_compilation()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationListener())
