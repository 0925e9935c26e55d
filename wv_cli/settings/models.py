"""The table of models. It loads none of them, so that `wv train --help` stays quick."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Method(NamedTuple):
    builder: str  # "file:name" in models/; takes data and settings, gives a Learner or a Model
    options: set[str]  # a setting that any model lists means nothing to those that do not
    defaults: Mapping[str, Any] = {}
    sparse: bool = False  # such a model has no context vectors, and only the model file holds it
    has_windows: bool = True  # If not, it learns from whole documents, and has no contexts.


_EPOCHS = {"size", "epochs", "alpha", "checkpoint", "checkpoint_every", "resume"}
_WINDOWS = {"sample", "fixed_window", "min_alpha", *_EPOCHS}
_WORD2VEC = {"negative", "ns_exponent", "hs", "init", "validate", "deterministic", "mpi", *_WINDOWS}
_WORD2VEC |= {"subwords", "min_n", "max_n", "buckets", "keep_rows", "freeze", "weight_decay"}
_COUNTS = {"pairs", "distance", "memory"}
_PMI = {"smoothing", "shift", *_COUNTS}

MODELS = {
    "sgns": Method("skipgram:SkipGram", {"tied", "pairs", "preset", *_WORD2VEC}),
    "cbow": Method("cbow:Cbow", {"cbow_gradient", *_WORD2VEC}, {"alpha": 0.05}),
    "softmax": Method("softmax:Softmax", {"tied", "pairs", *_WINDOWS}, {"sample": 0.0}),
    "glove": Method(
        "glove:Glove",
        {"x_max", *_COUNTS, *_EPOCHS},
        {"alpha": 0.05, "vectors": "w+c", "distance": "harmonic"},
    ),
    "classifier": Method(
        "classifier:LabelLearner",
        {"label", "word_ngrams", "min_n", "max_n", "buckets", *_EPOCHS},
        {"alpha": 0.5, "min_count": 2, "min_n": 2, "max_n": 5},
    ),
    "ppmi": Method("ppmi:ppmi_model", _PMI, sparse=True),
    "svd": Method("svd:svd_model", {"size", "power", *_PMI}),
    "lsa": Method(
        "lsa:lsa_model",
        {"size", "power"},
        {"size": 300, "min_count": 2, "power": 0.25},
        has_windows=False,
    ),
}
