"""Mutate the samples of each parser, under a cap on memory and time. test_fuzzing.py runs this.

`python fuzz.py PARSER ROUNDS` prints how many files were read and how many refused. Any other
end is a fault. A change that leaves a valid file cannot be noticed, so what is read must only be
sound.
"""

import gzip
import logging
import random
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

import wv_cli
from wv_cli.analysis.evaluation.test_sets import Ratings, RelatedPairs, read_test_set
from wv_cli.analysis.plots.selection import read_groups
from wv_cli.api.vectors import model_of
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.training_data import read_data, vocabulary_rule
from wv_cli.corpus.vocabulary_file import read_vocabulary_file
from wv_cli.formats import FORMATS
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TableOptions, TextOptions
from wv_cli.vectors.word_lists import listed_rows

STORED = Path(__file__).parents[1] / "released/version1"
VECTORS = wv_cli.Vectors(["cat", "dog", "é"], [[1, 0.5], [0.25, -2], [3, 4]])
PIECES = [
    *(bytes([c]) for c in b'\0\n\r\t ,;:"#-.09e\xff'),
    b"99999999999",
    b"1e999",
    b"nan",
    b"null",
    b"[]",
]
OPTIONS = [
    {},
    {},
    {"header": True},
    {"header": False},
    {"columns": "2,1,3"},
    {"columns": "word"},
    {"delimiter": "tab"},
]
TABLES = [
    "word,count\ncat,5\ndog,7\n",
    "My table\nsep=;\n;cat;dog;1,5\n;é;dog;2\n",
    '# note\n"cat"\t"dog"\t3\n"dog"\t"cat"\t1\n',
    ": one\ncat dog é cat\n",
    ",type,word1,word2,word3,target\n0,x,a,b,c,d\n",
    "cat\tdog/é\ndog\tcat\n",
]


def read_tables(options):
    """Any one of the readers; all get the samples of all."""
    table = TableOptions(**options)
    kind = random.randrange(5)
    if kind == 0:
        assert 0 < len(listed_rows(model_of(VECTORS), "file", table)) <= 3
    elif kind == 1:
        assert all(word and group for word, group in read_groups("file", table).items())
    elif kind == 2:
        assert (read_vocabulary_file("file").counts >= 0).all()
    elif kind == 3:
        source = source_of(["file"], TextOptions(pairs=True, **options))
        rows = read_data(source, vocabulary_rule(1)).spool.read(0, 99)
        assert (rows["count"] > 0).all() and np.isfinite(rows["count"]).all()
    elif isinstance(found := read_test_set("file", table), Ratings):
        assert len(found.pairs) == len(found.scores) > 0 and np.isfinite(found.scores).all()
    elif isinstance(found, RelatedPairs):
        assert all(word and all(partners) for word, partners in found.pairs)
    else:
        assert all(len(question) >= 4 for section in found for question in section.questions)


def read_vectors(_):
    vectors = wv_cli.load("file")
    assert len(set(vectors.words)) == len(vectors.matrix) and np.isfinite(vectors.matrix).all()
    assert "no such word" not in vectors
    with suppress(KeyError):
        assert np.isfinite(vectors["cats"]).all()


def resume(_):
    settings = {"size": 6, "min_count": 20, "threads": 1, "sample": 0}
    vectors = wv_cli.train(STORED / "corpus.txt", **settings, checkpoint="file", resume=True)
    assert np.isfinite(vectors.matrix).all()


def vector_samples():
    for format in (name for name in FORMATS if name != "ftz"):
        VECTORS.save("file", format)
        yield Path("file").read_bytes()
    yield gzip.compress(Path("file").read_bytes())
    yield (STORED / "../version2/model.safetensors").read_bytes()
    wv_cli.train([["cat", "dog"]] * 5, subwords=True, buckets=9, size=2).save("file", "fasttext")
    yield Path("file").read_bytes()


def mutated(sample):
    data = bytearray(sample)
    for _ in range(random.choice([1, 1, 2, 4])):
        at = random.randrange(min(len(data), 1400) + 1)  # where the headers are
        digits = [place for place in range(min(len(data), 1400)) if 48 <= data[place] <= 57]
        kind = random.randrange(6)
        if kind == 0:
            data[at : at + random.randrange(3)] = random.choice(PIECES)
        elif kind == 1:
            piece = random.choice(PIECES)
            data[at : at + len(piece)] = piece
        elif kind == 2:
            del data[at : at + random.choice([1, 5, 10**6])]
        elif kind == 3:
            data[at:at] = data[max(at - 9, 0) : at] * random.choice([1, 500])
        elif kind == 4 and at < len(data):
            data[at] ^= 1 << random.randrange(8)
        elif digits:
            data[random.choice(digits)] = random.choice(b"0123456789")
    return data


PARSERS = {
    "tables": (read_tables, lambda: [text.encode() for text in TABLES]),
    "vectors": (read_vectors, vector_samples),
    "checkpoints": (resume, lambda: [(STORED / "sgns-checkpoint.safetensors").read_bytes()]),
}

if __name__ == "__main__":
    logging.disable()
    random.seed(0)
    read, make_samples = PARSERS[sys.argv[1]]
    samples, refused = list(make_samples()), 0
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    for _ in range(rounds := int(sys.argv[2])):
        Path("file").unlink(missing_ok=True)
        Path("file").write_bytes(data := mutated(random.choice(samples)))
        signal.alarm(120)  # enough to compile on a busy machine
        try:
            read(options := random.choice(OPTIONS))
        except DataError:
            refused += 1
        except BaseException:
            print(bytes(data[:1500]), options, file=sys.stderr)
            raise
    print(rounds - refused, refused)
