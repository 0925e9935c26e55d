"""What a classifier adds to a model. It has the shape of fastText's, so either can run the other.

A text's vector is the mean of its rows in `inputs`, and a label's score is the product of that with
the label's row in `outputs`. So repeating a text changes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.ngrams import LONGEST_NGRAM, NgramRule
from wv_cli.vectors.rows import Floats
from wv_cli.vectors.subwords import Subwords

END_OF_LINE = "</s>"  # a word of every text
# How scores become probabilities: over all labels, for each alone (smoothly, or in fastText's
# steps), or along a Huffman tree.
LINKS = ("softmax", "sigmoid", "steps", "tree")


class TextRule(NamedTuple):
    """The rows of a text, besides those of its words. Both kinds share the buckets."""

    min_n: int  # characters; both are 0 if there are no such n-grams
    max_n: int
    word_ngrams: int  # the longest run of words
    buckets: int


class Curve(NamedTuple):
    """It turns scores into logits, for many labels that each may apply, and keeps their order.

    Hinge loss makes a score grow as a chance does, not as its logit; hence the logarithm. A mean
    shrinks as a text grows, though the evidence does not; hence the `power` of its length.
    """

    score_scale: float
    logit_scale: float
    offset: float
    runner_up_weight: float  # the share of the best other label's logit that a label loses
    power: float
    usual_length: float
    least_length: float  # of the texts that were tested; a shorter one is filled up with zeros

    def logits(self, scores: NDArray[Any], lengths: NDArray[Any]) -> Any:
        """A text's length is its number of rows, less the share of its words that are repeats."""
        filled = np.maximum(lengths, self.least_length)
        scales = self.score_scale * lengths / filled * (filled / self.usual_length) ** self.power
        logits = np.abs(scores) * scales.astype(scores.dtype)[:, None]
        logits = np.copysign(np.log(logits + 1), scores)
        logits *= self.logit_scale
        if logits.shape[1] == 1:
            return logits + self.offset
        best = np.arange(len(logits)), logits.argmax(axis=1)
        highest, logits[best] = logits[best], -np.inf
        second = logits.max(axis=1)
        logits += (self.offset - self.runner_up_weight * highest)[:, None]
        logits[best] = highest + (self.offset - self.runner_up_weight * second)
        return logits


@dataclass(frozen=True, eq=False)
class LabelTables:
    rule: TextRule
    inputs: Floats  # the words' own rows, then the buckets'
    outputs: Floats
    labels: list[str]  # as fastText stores them: with their prefix, the most frequent first
    label_counts: NDArray[np.int64]
    link: str
    curve: Curve | None = None  # which fastText cannot apply
    kept: NDArray[np.int32] | None = None  # the buckets that have a row, ascending, if not all do
    verbatim: bool = False  # fastText trained it, so it takes text as bytes

    @property
    def names(self) -> list[str]:
        return [label.removeprefix(LABEL_PREFIX) for label in self.labels]

    @property
    def words(self) -> int:
        return len(self.inputs) - (self.rule.buckets if self.kept is None else len(self.kept))

    @property
    def subwords(self) -> Subwords | None:
        if not self.rule.max_n or self.words == len(self.inputs):
            return None
        rule = NgramRule(self.rule.min_n, self.rule.max_n, self.rule.buckets)
        return Subwords(rule, self.inputs[self.words :], self.kept, pruned=self.kept is not None)

    @property
    def constant(self) -> float:
        """Return the number that ends every input row, or else 0. It gives labels an offset."""
        last = self.inputs[:, -1]
        return float(last[0]) if self.inputs.shape[1] > 1 and (last == last[0]).all() else 0.0

    def ngram_sums(self, words: Sequence[str]) -> Floats:
        sums = np.zeros((len(words), self.inputs.shape[1]), np.float32)
        if subwords := self.subwords:
            for part in subwords.rule.blocks(len(words)):
                means, sizes, _ = subwords.means(words[part])
                sums[part] = means * sizes[:, None]
        return sums

    def fits(self, words: int) -> bool:
        """Return whether the parts agree. Kernels trust them, so a reader must ask."""
        (min_n, max_n, word_ngrams, buckets), kept = self.rule, self.kept
        return bool(
            all(type(number) is int for number in self.rule)
            and (min_n == max_n == 0 or 1 <= min_n <= max_n <= LONGEST_NGRAM)
            and 1 <= word_ngrams <= LONGEST_NGRAM
            and (max_n > 0 or word_ngrams > 1) <= buckets < 2**31
            and self.inputs.ndim == 2
            and self.inputs.dtype == self.outputs.dtype == np.float32
            and self.words == words
            and len(self.inputs) < 2**31
            and self.outputs.shape == (len(self.labels), self.inputs.shape[1])
            and self.label_counts.shape == (len(self.labels),) != (0,)
            and not any("\n" in label for label in self.labels)
            and self.link in LINKS
            and np.isfinite(self.curve or 0).all()
            and (kept is None or (np.diff(kept, prepend=-1, append=buckets) > 0).all())
        )
