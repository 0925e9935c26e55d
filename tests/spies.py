"""Watching which examples a run trains."""

from wv_cli.models.glove import Glove
from wv_cli.models.softmax import Softmax
from wv_cli.models.word2vec import Word2vec


def joined(chunks):
    stretches = []
    for start, stop in sorted(chunks):
        if stretches and stretches[-1][1] == start:
            stretches[-1][1] = stop
        else:
            stretches.append([start, stop])
    return stretches


def stretches_by_epoch(monkeypatch):
    """A function that gives, for each epoch trained from now on, its [start, stop] stretches."""
    seen = {}
    for model in (Word2vec, Softmax, Glove):

        def learn(self, tables, chunk, original=model.learn):
            stats = original(self, tables, chunk)
            if chunk.stop > chunk.start:
                seen.setdefault(chunk.key, []).append((chunk.start, chunk.stop))
            return stats

        monkeypatch.setattr(model, "learn", learn)
    return lambda: [joined(chunks) for chunks in seen.values()]
