"""The size and CRC-32 of a corpus's text, put together from those of its parts."""

import zlib
from typing import NamedTuple

_POLYNOMIAL, _ONE = 0xEDB88320, 1 << 31  # in CRC-32's order, the highest bit is x^0


def _product(a: int, b: int) -> int:
    """Of two polynomials over GF(2), modulo that of CRC-32."""
    product = 0
    while a:
        if a & _ONE:
            product ^= b
        a, b = a << 1 & 0xFFFFFFFF, b >> 1 ^ (_POLYNOMIAL if b & 1 else 0)
    return product


_SHIFTS = [_ONE >> 8]  # x^8, x^16, x^32, ...: what 1, 2, 4, ... more bytes multiply a CRC by


class Fingerprint(NamedTuple):
    size: int = 0  # bytes
    crc32: int = 0

    def with_block(self, block: bytes) -> "Fingerprint":
        return Fingerprint(self.size + len(block), zlib.crc32(block, self.crc32))

    def followed_by(self, other: "Fingerprint") -> "Fingerprint":
        crc32 = self.crc32
        for bit in range(other.size.bit_length()):
            if bit == len(_SHIFTS):
                _SHIFTS.append(_product(_SHIFTS[-1], _SHIFTS[-1]))
            if other.size >> bit & 1:
                crc32 = _product(_SHIFTS[bit], crc32)
        return Fingerprint(self.size + other.size, crc32 ^ other.crc32)
