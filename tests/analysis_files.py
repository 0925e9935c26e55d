"""Small input files and picture readers for the tests of plot, bias and drift."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np


def write_vectors(name, rows):
    """word2vec text, from a mapping of words to vectors."""
    lines = [" ".join([word, *(f"{x:.9g}" for x in row)]) for word, row in rows.items()]
    size = len(next(iter(rows.values())))
    Path(name).write_text(f"{len(rows)} {size}\n" + "\n".join(lines) + "\n", "utf-8")
    return name


def numbered(matrix):
    return {f"w{number}": row for number, row in enumerate(matrix)}


def write_lists(**lists):
    for name, words in lists.items():
        Path(name).write_text("\n".join(words.split()) + "\n", "utf-8")


def random_rotation(rng, size):
    return np.linalg.qr(rng.normal(size=(size, size)))[0]


def unit(matrix):
    matrix = np.asarray(matrix, np.float64)
    return matrix / np.linalg.norm(matrix, axis=-1, keepdims=True)


def svg_texts(name):
    return [text.text for text in ElementTree.parse(name).iterfind(".//{*}text")]
