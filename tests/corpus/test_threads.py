"""Any number of threads reads the same corpus."""

import gzip
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from samples import files_of

from wv_cli.corpus import scan as scanning
from wv_cli.corpus import thread_tables
from wv_cli.corpus.phrases import PhraseCorpus
from wv_cli.corpus.sources import shards, source
from wv_cli.corpus.training_data import read_data, vocabulary_rule
from wv_cli.io import spool
from wv_cli.kernels.tokens import PAIRED
from wv_cli.settings.reading import TextOptions
from wv_cli.text.packed import PackedWords


def random_text(seed, tokens=6000):
    random = np.random.default_rng(seed)
    words = [
        f"{'Éw'[n % 2]}{n}{'.' * (n % 9 == 0)}" for n in (random.zipf(1.3, tokens) % 3000).tolist()
    ]
    words[5::997] = ["x" * 1500] * len(words[5::997])
    ends = random.choice([" ", "\n", "\r\n", "\u00a0"], tokens, p=[0.97, 0.01, 0.01, 0.01])
    return "".join(map(str.__add__, words, ends)).rstrip()


TEXTS = [random_text(seed, 6000 if seed < 4 else 20) for seed in range(30)]


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """Every kind of input, cut into many shards, with tables that often start again."""
    monkeypatch.setattr(shards, "_BYTES_PER_THREAD_SHARD", 700)
    monkeypatch.setattr(source, "_LARGE_FILE_BYTES", 2000)
    monkeypatch.setattr(thread_tables, "_MOST_OWN_TOKENS", 150)
    monkeypatch.setattr(scanning, "BLOCK_CHARACTERS", 600)
    paths = [str(tmp_path / f"{number:02}") for number in range(len(TEXTS))]
    for number, (path, text) in enumerate(zip(paths, TEXTS, strict=True)):
        Path(path).write_bytes(gzip.compress(text.encode()) if number % 2 else text.encode())
    return lambda **options: source.source_of(paths, TextOptions(**options))


@pytest.mark.parametrize("positioned", [True, False])
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_words_and_sentences_are_those_of_plain_python(corpus, monkeypatch, threads, positioned):
    monkeypatch.setattr(spool, "_HAS_POSITIONED_IO", positioned)
    data = read_data(
        corpus(threads=threads, lowercase=True, split_sentences=True), vocabulary_rule(3)
    )
    lines = [
        line.split() for text in TEXTS for line in text.lower().replace(".", ".\n").split("\n")
    ]
    counts = Counter(word for line in lines for word in line if len(word) < 1000)
    expected = [(word, count) for word, count in counts.most_common() if count >= 3]
    assert (
        list(zip(data.vocabulary.words, data.vocabulary.counts.tolist(), strict=True)) == expected
    )
    ids = {word: number for number, (word, _) in enumerate(expected)}
    sentences = list(filter(None, ([ids[word] for word in line if word in ids] for line in lines)))
    assert data.spool.read(0, len(data)).tolist() == [
        n for first, *rest in sentences for n in (~first, *rest)
    ]
    assert data.sentences == len(sentences)
    assert set(np.flatnonzero(data.company[:, PAIRED])) == {
        n for s in sentences if s[1:] for n in s
    }


def test_several_threads_really_tokenise(corpus, monkeypatch):
    run, together, seen = thread_tables.ThreadTables.run, threading.Barrier(4, timeout=100), []

    def run_together(*arguments):
        seen.append(threading.get_ident())
        if len(seen) <= 4:
            together.wait()
        return run(*arguments)

    monkeypatch.setattr(thread_tables.ThreadTables, "run", run_together)
    scanned = scanning.scan(corpus(threads=4))
    assert len(set(seen)) == 4 < len({piece.owner for piece in scanned.pieces})


def test_lines_and_overlong_tokens_keep_their_places(corpus):
    expected = "".join(" ".join(line.split()) + "\n" for text in TEXTS for line in text.split("\n"))
    assert b"".join(PhraseCorpus(corpus(threads=5)).text()).decode() == expected
    assert [lines for _, lines in files_of(corpus(threads=5))] == [
        text.count("\n") + 1 for text in TEXTS
    ]


def test_a_vocabulary_stays_packed(corpus):
    words = read_data(corpus(), vocabulary_rule(1)).vocabulary.words
    assert isinstance(words, PackedWords)
    assert [words[-1], *words[3:5], *words[::400]] == [
        list(words)[-1],
        *list(words)[3:5],
        *list(words)[::400],
    ]
