"""The size and CRC-32 of a corpus's text, put together from those of its parts."""

import zlib
from functools import cache
from typing import NamedTuple

_ALL_BITS = 0xFFFFFFFF
_BITS_BY_ZLIB = 16  # of a size: running so few zeros through zlib is quicker than a product
_POLYNOMIAL, _ONE = 0xEDB88320, 1 << 31  # in CRC-32's order, the highest bit is x^0


def _product(a: int, b: int) -> int:
    """Return the product of two polynomials over GF(2), modulo that of CRC-32."""
    product = 0
    while a:
        if a & _ONE:
            product ^= b
        a, b = a << 1 & _ALL_BITS, b >> 1 ^ (_POLYNOMIAL if b & 1 else 0)
    return product


@cache
def _shift(bit: int) -> int:
    """Return what a CRC is multiplied by when 2^bit bytes follow."""
    return _product(_shift(bit - 1), _shift(bit - 1)) if bit else _ONE >> 8


class Fingerprint(NamedTuple):
    size: int = 0  # bytes
    crc32: int = 0

    def with_block(self, block: bytes) -> "Fingerprint":
        return Fingerprint(self.size + len(block), zlib.crc32(block, self.crc32))

    def followed_by(self, other: "Fingerprint") -> "Fingerprint":
        zeros = bytes(other.size % 2**_BITS_BY_ZLIB)
        crc32 = zlib.crc32(zeros, self.crc32 ^ _ALL_BITS) ^ _ALL_BITS
        for bit in range(_BITS_BY_ZLIB, other.size.bit_length()):
            if other.size >> bit & 1:
                crc32 = _product(_shift(bit), crc32)
        return Fingerprint(self.size + other.size, crc32 ^ other.crc32)
