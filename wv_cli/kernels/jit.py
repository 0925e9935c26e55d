"""How kernels are compiled and cached."""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import config, njit
from numba.core import event

from wv_cli.runtime.errors import DataError

Function = TypeVar("Function", bound=Callable[..., Any])

if config.DISABLE_JIT:
    raise DataError(
        "NUMBA_DISABLE_JIT is set, and wv's kernels cannot run uncompiled; unset that variable"
    )

# No fastmath: it would let LLVM delete the checks for NaN.
_OPTIONS = {"nogil": True, "error_model": "numpy"}
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES + repr(config.BOUNDSCHECK).encode()).hexdigest()[:12]
_cache_is_writable = True


class _CheckedFiles:
    """One file for each signature and CPU, with a checksum: damaged code would crash the process.

    Numba's own files are numbered in an index, which first runs on unlike machines can mix up.
    """

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = Path(folder), name

    def _path(self, key: Any) -> Path:
        target = repr((key, numba.__version__, np.__version__, sys.version))
        return self._folder / f"{self._name}-{hashlib.sha256(target.encode()).hexdigest()[:16]}.nbc"

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                return pickle.loads(stored[32:])
        return None

    def save(self, key: Any, code: Any) -> None:
        from numba.core.serialize import dumps

        data = dumps(code)
        self._path(key).write_bytes(hashlib.sha256(data).digest() + data)


@cache
def _quick_cache() -> Any:
    """Numba's own cache first imports its whole compiler and SciPy's BLAS, which is half of a
    small run's time. Finished code needs only the runtime. All of this is private to Numba, so
    if any of it fails, the public way serves.
    """
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class QuickCache(FunctionCache):  # type: ignore[misc]
        def __init__(self, function: Any) -> None:
            super().__init__(function)
            self._cache_file = _CheckedFiles(self.cache_path, function.__qualname__)

        def load_overload(self, signature: Any, context: Any) -> Any:
            with suppress(Exception):
                rtsys.initialize(context)
                return self._load_overload(signature, context)
            with suppress(Exception):
                return super().load_overload(signature, context)
            return None

        def save_overload(self, signature: Any, code: Any) -> None:
            try:
                super().save_overload(signature, code)
            except Exception:
                _warn_of_no_cache()

    return QuickCache


def kernel(function: Function, **options: bool) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    global _cache_is_writable
    # Numba watches only the function's own file. With a digest of all kernels in the name of
    # the cache entry, a change to a helper elsewhere can never leave old code running.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        compiled = njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # raised when no cache folder is writable
        _cache_is_writable = False
        return cast(Function, njit(**_OPTIONS, **options)(function))
    with suppress(Exception):
        compiled._cache = _quick_cache()(function)
    return cast(Function, compiled)


def brief_kernel(function: Function) -> Function:
    """Compile a kernel that may be over in a microsecond. Its arrays get no reference counts."""
    return kernel(function, _nrt=False)


def specialised(function: Function, *arguments: Any) -> Function:
    """Return a kernel's code for arguments of exactly these types, which it then does not check.

    Finding the types of a named tuple of arrays takes Numba several microseconds a call.
    """
    types = tuple(map(numba.typeof, arguments))
    return cast(Function, cast(Any, function).compile(types))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It may use arrays but not create them."""
    # Without Numba's runtime, passing an array costs no atomic reference count.
    options = {"_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}
    return cast(Function, njit(**options, **_OPTIONS)(function))


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger("wv_cli").warning(
        "compiling for this CPU on every run, as the cache cannot be written; "
        "set NUMBA_CACHE_DIR to a writable folder with room to keep the result"
    )


@cache
def _announce_compilation() -> None:
    if not _cache_is_writable:
        return _warn_of_no_cache()
    return logging.getLogger("wv_cli").info(
        "Compiling for this CPU. It takes some seconds; later runs reuse the result."
    )


class _CompilationListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__qualname__.endswith(_DIGEST):
            _announce_compilation()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationListener())
