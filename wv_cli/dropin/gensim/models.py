"""The subclasses. They add no attribute to a model, so it is stored just as gensim stores one."""

import copy
import copyreg
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import wraps
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from gensim.models import fasttext, word2vec

from wv_cli.runtime.progress import warn_once

if TYPE_CHECKING:
    from wv_cli.dropin.gensim.run import Run
    from wv_cli.dropin.gensim.texts import Text

# The modules' own names for these classes stay as they are, whatever `install` does.
GensimWord2Vec: Any = vars(word2vec)["Word2Vec"]
GensimFastText: Any = vars(fasttext)["FastText"]

# While a constructor runs: what it has read of the corpus, so that `train` need not read it again.
_scans: WeakKeyDictionary["Word2Vec", "Text | None"] = WeakKeyDictionary()
# While `train` runs: what its epochs share.
_runs: WeakKeyDictionary["Word2Vec", "Run"] = WeakKeyDictionary()


def _why_left_to_gensim(model: "Word2Vec") -> str | None:
    """Name what our kernels cannot honour, if anything."""
    original = GensimFastText if isinstance(model, GensimFastText) else GensimWord2Vec
    for name in ("_do_train_job", "_do_train_epoch", "_job_producer", "_worker_loop"):
        if getattr(getattr(model, name), "__func__", None) is not getattr(original, name):
            return f"a model with its own {name}"
    if not model.sg and not model.cbow_mean:
        return "cbow_mean=0"
    if model.hs and model.negative and model.syn1 is model.syn1neg:
        return "a model whose syn1 is its syn1neg"
    if original is GensimFastText and model.wv.bucket and np.any(model.wv.vectors_vocab_lockf != 1):
        return "FastText with vectors_vocab_lockf"
    return None


def _check_settings(model: "Word2Vec") -> None:
    """With these, gensim's threads would fail, or end without training."""
    if model.window < 1:
        raise ValueError(f"window must be 1 or more, not {model.window}")
    if model.negative < 0 and not model.hs:
        raise ValueError(f"negative must be 1 or more without hs, not {model.negative}")
    if model.workers < 1:
        warn_once(f"gensim trains nothing with workers={model.workers}; wv uses every core")


class Word2Vec(GensimWord2Vec):  # type: ignore[misc]
    __doc__ = GensimWord2Vec.__doc__
    __module__ = "wv_cli.dropin.gensim"

    @wraps(GensimWord2Vec.__init__)  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _scans[self] = None
        try:
            super().__init__(*args, **kwargs)
        finally:
            _scans.pop(self, None)

    def _scan_vocab(self, sentences: Any, progress_per: int, trim_rule: Any) -> Any:
        from wv_cli.dropin.gensim.texts import scan  # which loads Numba

        if self.max_vocab_size:  # what it prunes depends on the order of the text
            return super()._scan_vocab(sentences, progress_per, trim_rule)
        text = scan(sentences, keep_ids=self in _scans)
        if self in _scans:
            _scans[self] = text
        self.raw_vocab = defaultdict(int, zip(text.keys, text.counts.tolist(), strict=True))
        return text.totals.words, text.totals.sentences

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Make gensim's table of the weights of negatives, without a step for each word."""
        counts = self.wv.expandos.get("count", ())
        if 0 < len(counts) == len(self.wv) and np.min(counts) >= 1:
            sums = np.cumsum(counts ** float(self.ns_exponent))
            self.cum_table = np.rint(sums / sums[-1] * domain).astype(np.uint32)
        else:
            super().make_cum_table(domain)

    @wraps(GensimWord2Vec.train, ("__doc__",))
    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
        **kwargs: Any,
    ) -> Any:
        from wv_cli.dropin.gensim.run import Run

        corpus = word2vec.LineSentence(corpus_file) if corpus_iterable is None else corpus_iterable
        run = _runs[self] = Run(self, corpus, _scans.pop(self, None), calls_back=bool(callbacks))
        try:
            return super().train(
                corpus_iterable,
                corpus_file,
                total_examples,
                total_words,
                epochs,
                start_alpha,
                end_alpha,
                word_count,
                queue_factor,
                report_delay,
                compute_loss,
                callbacks,
                **kwargs,
            )
        finally:
            _runs.pop(self, None)
            run.close()

    def _our_run(self) -> "Run | None":
        """Return None if gensim's own code must train this epoch."""
        _check_settings(self)
        run = _runs.get(self)
        if run and (reason := _why_left_to_gensim(self)):
            warn_once(f"{reason} is trained by gensim's own code, at gensim's speed")
            run.close()
            return None
        return run

    def _train_epoch(
        self,
        data_iterable: Any,
        cur_epoch: int = 0,
        total_examples: int | None = None,
        total_words: int | None = None,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        callbacks: Sequence[Any] = (),
    ) -> Any:
        totals = cur_epoch, total_examples, total_words
        if run := self._our_run():
            if isinstance(outcome := run.epoch(*totals, from_file=False), tuple):
                return outcome
            data_iterable = outcome
        return super()._train_epoch(data_iterable, *totals, queue_factor, report_delay, callbacks)

    def _train_epoch_corpusfile(
        self,
        corpus_file: Any,
        cur_epoch: int = 0,
        total_examples: int | None = None,
        total_words: int | None = None,
        callbacks: Sequence[Any] = (),
        **kwargs: Any,
    ) -> Any:
        totals = cur_epoch, total_examples, total_words
        if total_words and (run := self._our_run()):  # gensim refuses no `total_words`
            outcome = run.epoch(*totals, from_file=True)
            return outcome if isinstance(outcome, tuple) else super()._train_epoch(outcome, *totals)
        return super()._train_epoch_corpusfile(corpus_file, *totals, callbacks, **kwargs)

    @classmethod
    def load(cls, *args: Any, **kwargs: Any) -> Any:
        """Load what gensim or this class has saved, to be trained further on our kernels."""
        return adopted(super().load(*args, **kwargs))

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Without this, a copy would be made as a pickle is, and would be gensim's."""
        memo[id(self)] = twin = object.__new__(type(self))
        twin.__dict__ = copy.deepcopy(dict(vars(self)), memo)
        return twin


class FastText(GensimFastText, Word2Vec):  # type: ignore[misc]
    __doc__ = GensimFastText.__doc__
    __module__ = "wv_cli.dropin.gensim"


OURS = {GensimWord2Vec: Word2Vec, GensimFastText: FastText}


def adopted(model: Any) -> Any:
    """Turn a model of one of gensim's two classes into one of ours, in place."""
    if type(model) in OURS:
        model.__class__ = OURS[type(model)]
    return model


class _ByName:
    """Pickled, it is the class of this name. After `install`, pickle cannot find gensim's own."""

    def __init__(self, named: type) -> None:
        self._name = f"{named.__module__}:{named.__name__}"

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (self._name,)


def pickled_as(original: type) -> Callable[[Any], Any]:
    """Return a reducer that names gensim's class, so that the pickle opens without us."""

    def reduce(model: Any) -> Any:
        is_found = getattr(sys.modules[original.__module__], original.__name__) is original
        named = original if is_found else _ByName(original)
        return copyreg._reconstructor, (named, object, None), vars(model)  # type: ignore[attr-defined]

    return reduce


for _original, _ours in OURS.items():
    copyreg.pickle(_ours, pickled_as(_original))
