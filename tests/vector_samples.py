"""Vector files built byte by byte, and a float64 cosine, sharing no code with the product."""

import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from wv_cli.api.vectors import as_vectors

WORDS = ["the", "king", "queen", "café", "東京"]
ROWS = np.array(
    [[0.5, -0.25, 1], [1, 2, 0.125], [1, 2.5, -0.5], [-3, 0.75, 0.5], [12.5, 0, -1]], np.float32
)


def raw(word):
    return word.encode("utf-8", "surrogateescape")


def header_of(words, rows, declared=None):
    return f"{len(words) if declared is None else declared} {len(rows[0])}\n".encode()


def binary(words=WORDS, rows=ROWS, end=b"\n", declared=None):
    packed = (struct.pack(f"<{len(row)}f", *row) for row in rows)
    body = b"".join(raw(w) + b" " + row + end for w, row in zip(words, packed, strict=True))
    return header_of(words, rows, declared) + body


def text(words=WORDS, rows=ROWS, end=b"\n", declared=None, header=True, number="%.6f"):
    numbers = (" ".join(number % x for x in row).encode() for row in rows)
    body = b"".join(raw(w) + b" " + row + end for w, row in zip(words, numbers, strict=True))
    return (header_of(words, rows, declared) if header else b"") + body


def put(path, content):
    Path(path).write_bytes(raw(content) if isinstance(content, str) else content)
    return path


def random_vectors(count, size, seed=0):
    rows = np.random.default_rng(seed).standard_normal((count, size)).astype(np.float32)
    return [f"w{number}" for number in range(count)], rows


def unit(rows):
    rows = np.asarray(rows, np.float64)
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def ranked(scores, leave_out, k):
    return [row for row in np.argsort(-scores, kind="stable").tolist() if row not in leave_out][:k]


def vectors_of(model, settings):
    return as_vectors(replace(model, settings=dict(settings)))
