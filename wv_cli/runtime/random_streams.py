"""Every random choice is a hash of the seed and of what the choice is for."""

import hashlib


def stream_key(*parts: object) -> int:
    """Return the key of a random stream, from the seed and its purpose.

    Stored runs depend on it.
    """
    digest = hashlib.blake2b(" ".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1
