"""Small corpora for tests."""

import numpy as np

from wv_cli.corpus.documents import Documents
from wv_cli.corpus.encoded import encode_corpus
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.shards import Place
from wv_cli.corpus.sources.source import Source, source_of
from wv_cli.corpus.sources.token_lists import TokenLists
from wv_cli.corpus.training_data import read_data, vocabulary_rule
from wv_cli.settings.reading import TextOptions

TOPICS, WORDS_PER_TOPIC = 8, 12


def encoded(sentences, min_count=1):
    scanned = scan(TokenLists([list(map(str, each)) for each in sentences], TextOptions()))
    return encode_corpus(scanned, vocabulary_rule(min_count).words(scanned.lexicon.words))


def pair_rows(path, min_count=1, **options):
    source = source_of([str(path)], TextOptions(pairs=True, **options))
    return read_data(source, vocabulary_rule(min_count))


def source_of_blocks(blocks, **options):
    class Blocks(Source):
        def parts(self, file):
            return [(Place(file), blocks)]

    return Blocks(["blocks"], TextOptions(**options))


def topic_sentences(count=3000, seed=0):
    """Each sentence draws from one topic, so a word's true neighbours share its first letter."""
    random = np.random.default_rng(seed)
    return [
        [f"{chr(97 + topic)}{word}" for word in random.integers(WORDS_PER_TOPIC, size=10)]
        for topic in random.integers(TOPICS, size=count)
    ]


def as_text(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


def topic_purity(vectors):
    """The share of each word's nearest neighbours that are of its topic; 0.12 by chance."""
    rows = [row for row, word in enumerate(vectors.words) if word != "</s>"]
    unit = np.array(vectors.matrix, float)[rows]
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    topics = np.array([vectors.words[row][0] for row in rows])
    nearest = np.argsort(-unit @ unit.T, axis=1)[:, 1:WORDS_PER_TOPIC]
    return (topics[nearest] == topics[:, None]).mean()


def documents_in(source):
    """The tokens of each, before any text option. No more is read than has been asked for."""
    unfinished = []
    for block in (block for _, blocks in source.all_parts() for block in blocks):
        lines, end, rest = block.rpartition(b"\n")
        if end:
            text = b"".join([*unfinished, lines]).decode("utf-8", "surrogateescape")
            for line in text.split("\n"):
                tokens = line.split("\0" if source.has_whole_tokens else None)
                yield list(filter(None, tokens))
            unfinished.clear()
        unfinished.append(rest)


def files_of(source):
    """Each one's name, and its number of documents."""
    list((documents := Documents(source)).map(len))
    return documents.names.files
