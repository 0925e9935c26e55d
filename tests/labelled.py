"""Labelled texts, and fastText's classifier in plain Python, which shares no code with wv."""

import random
import struct
from pathlib import Path

import numpy as np

TOPICS = {
    "pets": "dog cat horse rabbit puppy kitten parrot hamster",
    "royal": "king queen prince castle crown throne palace duke",
    "food": "bread cheese butter soup apple onion pepper rice",
}
FILLERS = "the a of and with my our very old new near today"


def labelled_texts(count, seed=1, wrong=0.0):
    """Pairs of text and label. A share of the labels is drawn at random."""
    rng, pairs = random.Random(seed), []
    for _ in range(count):
        label = rng.choice(list(TOPICS))
        words = rng.sample(TOPICS[label].split(), 2) + rng.sample(
            FILLERS.split(), rng.randint(1, 7)
        )
        rng.shuffle(words)
        pairs.append((" ".join(words), rng.choice(list(TOPICS)) if rng.random() < wrong else label))
    return pairs


def as_lines(pairs):
    return "".join(f"__label__{label} {text}\n" for text, label in pairs)


def fnv(data):
    code = 2166136261
    for byte in data:
        code = (code ^ (byte if byte < 128 else byte + 0xFFFFFF00)) * 16777619 % 2**32
    return code


def rows_of(line, words, min_n, max_n, word_ngrams, buckets, kept=None):
    """`words` maps bytes to rows, and `kept` buckets to their places."""
    tokens = [
        each for each in line.replace(b"\0", b" ").split() if not each.startswith(b"__label__")
    ]
    tokens, rows = [*tokens, b"</s>"], []

    def add(code):
        if (place := code % buckets if kept is None else kept.get(code % buckets)) is not None:
            rows.append(len(words) + place)

    for token in tokens:
        rows += [words[token]] if token in words else []
        word = b"<" + token + b">"
        edges = [at for at, byte in enumerate(word) if byte & 0xC0 != 0x80] + [len(word)]
        for first in range(len(edges) - 1 if max_n and token != b"</s>" else 0):
            for last in range(first + min_n, min(first + max_n, len(edges) - 1) + 1):
                if last - first > 1 or 0 < first < len(edges) - 2:
                    add(fnv(word[edges[first] : edges[last]]))
    codes = [(fnv(token) + 2**31) % 2**32 - 2**31 for token in tokens]
    for first, code in enumerate(codes):
        for following in codes[first + 1 : first + word_ngrams]:
            add(code := (code * 116049371 + following) % 2**64)
    return rows


class FastTextFile:
    """A `.bin` or `.ftz` with softmax or one-vs-all loss, and plain outputs."""

    def __init__(self, path):
        self._data, self._at = Path(path).read_bytes(), 0
        mark, version, size, *_, word_ngrams, loss, model, buckets, min_n, max_n, _ = self._take(
            "14i"
        )
        assert (mark, version, model) == (793712314, 12, 3) and loss in (3, 4)
        self.is_softmax = loss == 3
        _, entries, words, labels, _, pruned = self._take("d3i2q")
        names = []
        for at in range(entries):
            names.append(self._take(f"{self._data.index(0, self._at) - self._at}sx")[0])
            assert self._take("q?")[1] == (at >= words)
        kept = None if pruned < 0 else dict(self._take("2i") for _ in range(pruned))
        self.rule = (
            dict(zip(names, range(words), strict=False)),
            min_n,
            max_n,
            word_ngrams,
            buckets,
            kept,
        )
        self.labels = [name.decode().removeprefix("__label__") for name in names[words:]]
        self.inputs = self._quantised() if self._take("?")[0] else self._plain()
        assert self._take("?") == (False,)
        self.outputs = self._plain()
        assert self.outputs.shape == (labels, size) and self._at == len(self._data)

    def _take(self, layout):
        values = struct.unpack_from(f"<{layout}", self._data, self._at)
        self._at += struct.calcsize(f"<{layout}")
        return values

    def _plain(self):
        rows, size = self._take("2q")
        self._at += 4 * rows * size
        return np.frombuffer(self._data, "<f4", rows * size, self._at - 4 * rows * size).reshape(
            rows, size
        )

    def _quantised(self):
        has_lengths, rows, size, count = self._take("?2qi")
        codes, (_, parts, width, last) = (
            np.reshape(self._take(f"{count}B"), (rows, -1)),
            self._take("4i"),
        )
        widths = [width] * (parts - 1) + [last]
        tables = [np.reshape(self._take(f"{256 * each}f"), (256, each)) for each in widths]
        matrix = np.hstack([table[own] for table, own in zip(tables, codes.T, strict=True)])
        assert has_lengths and matrix.shape == (rows, size)
        lengths = list(self._take(f"{rows}B"))
        assert self._take("4i") == (1, 1, 1, 1)
        return matrix * np.array(self._take("256f"))[lengths, None]

    def probabilities(self, text):
        scores = self.outputs @ self.inputs[rows_of(text.encode(), *self.rule)].astype(float).mean(
            0
        )
        if not self.is_softmax:
            stepped = 1 / (1 + np.exp(8 - np.floor((scores + 8) * 32) / 32))
            return np.where(np.abs(scores) > 8, scores > 0, stepped)
        return np.exp(scores - scores.max()) / np.exp(scores - scores.max()).sum()

    def label(self, text):
        return self.labels[::-1][self.probabilities(text)[::-1].argmax()]  # the last wins a tie
