"""Kernels use raw addresses, so every table gets two rows on each side that must not change."""

import math
import re
import weakref
from importlib import import_module
from pathlib import Path

import numpy as np

from wv_cli.kernels import tile

# A signalling NaN: reading it spoils results, and adding to it changes it.
GUARD = np.uint32(0x7FA00001)
_MATRIX = re.compile(r"np\.(empty|zeros)\(\(.*np\.float32")
unguarded_zeros = tile.aligned_zeros
_checks, _damaged = {}, []


def guarded_zeros(*shape):
    size, margin = math.prod(shape), 32 * -(-shape[-1] // 16)
    bits = unguarded_zeros(size + 2 * margin).view(np.uint32)
    bits[:margin] = bits[-margin:] = GUARD

    def check():
        if (bits[:margin] != GUARD).any() or (bits[-margin:] != GUARD).any():
            bits[:margin] = bits[-margin:] = GUARD
            _damaged.append(shape)

    # Behind a memoryview this array is the base of all its views, so it goes when the last does.
    numbers = np.asarray(memoryview(bits[margin : margin + size].view(np.float32)))
    _checks[id(bits)] = check
    weakref.finalize(numbers, lambda key: _checks.pop(key)(), id(bits))
    return numbers.reshape(shape)


def _guarding(allocate):
    def allocate_guarded(shape, dtype=float, **options):
        is_matrix = isinstance(shape, tuple) and len(shape) == 2 and all(shape)
        if is_matrix and dtype is np.float32 and not options:
            return guarded_zeros(*map(int, shape))
        return allocate(shape, dtype, **options)

    return staticmethod(allocate_guarded)


class _GuardingNumpy:
    """NumPy, except that its new float32 matrices have guard rows."""

    zeros, empty = _guarding(np.zeros), _guarding(np.empty)

    def __getattr__(self, name):
        return getattr(np, name)


def install():
    """Call this before any other module takes `aligned_zeros` for its own.

    Modules that call kernels also give them plain matrices to fill, which get guard rows too.
    """
    tile.aligned_zeros = guarded_zeros
    package = Path(tile.__file__).parents[1]
    for path in sorted(package.rglob("*.py")):
        source = path.read_text("utf-8")
        if path.parent.name != "kernels" and "wv_cli.kernels" in source and _MATRIX.search(source):
            parts = path.relative_to(package.parent).with_suffix("").parts
            import_module(".".join(parts)).np = _GuardingNumpy()


def damaged_tables():
    """Return the shapes of the tables whose guard rows have changed since the last call."""
    for check in list(_checks.copy().values()):
        check()
    found, _damaged[:] = list(_damaged), []
    return found
