"""Kernels use raw addresses, so every table gets two rows on each side that must not change."""

import math
import weakref

import numpy as np

from wv_cli.kernels import tile

# A signalling NaN: reading it spoils results, and adding to it changes it.
GUARD = np.uint32(0x7FA00001)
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


def install():
    """Call this before any other module takes `aligned_zeros` for its own."""
    tile.aligned_zeros = guarded_zeros


def damaged_tables():
    """Return the shapes of the tables whose guard rows have changed since the last call."""
    for check in list(_checks.copy().values()):
        check()
    found, _damaged[:] = list(_damaged), []
    return found
