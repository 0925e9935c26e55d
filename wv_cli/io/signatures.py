"""Naming a file that is not what was asked for, by its first bytes."""

import re

# Files from before 2017 have no mark, and begin with eight small numbers.
FASTTEXT = rb"\xba\x16\x4f\x2f|(?!\0\0)..\0\0(?:...\0){5}[\1-\4]\0\0\0[\1-\3]\0\0\0"
PARQUET = rb"PAR1[\x15\0]"
# Before protocol 2 a pickle has no mark. It opens with a container or a class, and its first memo.
_PICKLE = rb"\x80[\x02-\x05]|\(*(?:\([dl]|[}\]]|c[\w.]+\n[\w.]+\n)(?:p[01]\n[(cVSIF.]|q[\0\1])"
MODEL2VEC = (
    "a Model2Vec model, whose vectors are for the pieces of its tokenizer; save vectors of your "
    "words from Python, with wv_cli.Vectors(words, model.encode(words)).save(NAME)"
)
_KINDS = {
    FASTTEXT: "a fastText model; check the order of the arguments",
    _PICKLE: (
        "a Python pickle, such as a model saved by gensim; pickles are never opened, so "
        "convert it with gensim's save_word2vec_format"
    ),
    rb"\x93NUMPY": "a NumPy matrix; as vectors it needs its words beside it, in NAME.words",
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "a 7z, RAR or LZ4 file; unpack it",
    rb"\x1f\x8b\x08": "gzip data inside a compressed file; unpack it once",
    rb"\xd0\xcf\x11\xe0": "an old Office document; save it as text or CSV",
    rb"%PDF-\d\.\d *[\r\n]+(?:%|\d+ \d+ obj)": "a PDF document; save it as text",
    rb"\x89HDF": "an HDF5 file; save what it holds as text",
    PARQUET: "a Parquet file; as a corpus it needs `field`, to name the column of text",
    rb"ARROW1\0": "an Arrow file; save it as Parquet",
    rb"SQLite format 3\0": "an SQLite database; save what it holds as text",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the real file with: git lfs pull",
    rb'.{4}\0{4}\{.{0,800}?"embeddings": ?\{"dtype"': MODEL2VEC,
    rb'.{4}\0{4}\{"': "a safetensors file of vectors; check the order of the arguments",
    rb"\d+ \d+\n[^ \n]+ .{0,400}?[\0-\x08]": "a file of vectors; check the order of the arguments",
}


_ANY_KIND = re.compile(b"|".join(_KINDS), re.DOTALL)


def known_kind(head: bytes) -> str | None:
    """What the file is, and what to do about it. No text starts in any of these ways."""
    if not _ANY_KIND.match(head):  # asked of every file of a corpus
        return None
    return next((kind for mark, kind in _KINDS.items() if re.match(mark, head, re.DOTALL)), None)
