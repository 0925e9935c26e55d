"""Refusing labels whose form shows a slip, before anything is learned from them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from wv_cli.corpus.vocabulary import Vocabulary
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import LABEL_PREFIX, LIST_SEPARATORS

_GLUE = re.compile("[,;|:]")


def _joins(labels: Collection[str], separator: str) -> list[str]:
    """Return the labels that join others: those that also stand alone, or at another place."""
    cut = {label: [part.strip() for part in label.split(separator)] for label in labels}
    places = defaultdict[str, set[int]](set)
    for parts in cut.values():
        for place, part in enumerate(parts):
            places[part].add(place if parts[1:] else -1)
    return [
        label
        for label, parts in cut.items()
        if parts[1:] and all(part and len(places[part]) > 1 for part in parts)
    ]


def refuse_joined_labels(
    labels: Collection[str], field: str | None, among: Collection[str]
) -> None:
    """Refuse one `among` the labels that is like `Comedy|Drama`, beside `Comedy` and `Drama`."""
    for separator in LIST_SEPARATORS:
        if joins := sorted(set(_joins(labels, separator)).intersection(among)):
            fix = f"cut them with `lists` '{separator}'" if field else f"give each {LABEL_PREFIX}"
            raise DataError(
                f"some labels are other labels joined by '{separator}' ({some_of(joins, 3)}); "
                f"{fix}, or keep them whole with `lists` items"
            )


def _refuse_prefixes_inside(names: Sequence[str]) -> None:
    odd = [name for name in names if LABEL_PREFIX in name]
    if 2 * len(odd) >= len(names):
        raise DataError(
            f"labels such as '{odd[0][:60]}' hold {LABEL_PREFIX} again; put a space before each "
            "label of a line, and give those of a record as a list"
        )
    if odd:
        log.warning(f"some labels hold {LABEL_PREFIX} again, and stay whole: {some_of(odd, 3)}")


def _refuse_glued_text(labels: Vocabulary) -> None:
    """Refuse lines such as `__label__pets,dog barks`, whose labels have taken the first word."""
    glued = [name for name in labels.words if _GLUE.search(name)]
    heads = {_GLUE.split(name)[0] for name in glued}
    are_single = 2 * (labels.counts == 1).sum() > len(labels)
    by_comma = sum("," in name for name in glued) >= 3 * len(heads)
    if 2 * len(glued) > len(labels) and (are_single or by_comma):
        raise DataError(
            f"labels such as '{glued[-1][:60]}' seem to run into their text; put a space after "
            "each label, or keep them whole with `lists` items"
        )


def _check_counts(labels: Vocabulary, texts: int) -> None:
    if len(labels) == 1 and labels.counts[0] == texts:
        raise DataError(
            f"the only label is '{labels.words[0][:60]}'; a classifier needs texts of at least two"
        )
    if len(labels) > 1 and labels.counts.min() > 0.9 * texts:
        raise DataError(
            f"nearly every text has all the labels ({some_of(labels.words)}); give a text's labels "
            "by name, not as a row of 0 and 1"
        )
    single = int((labels.counts == 1).sum())
    if texts >= 1000 and single > 0.9 * texts:
        raise DataError(
            f"nearly every text has a label of its own, such as '{labels.words[-1][:60]}', so "
            "there is nothing to learn; check that `label` and `field` name the right fields"
        )
    if single > 0.15 * texts and labels.counts.sum() == texts:
        log.warning(
            f"{single:,} of {texts:,} texts have a label that no other has, such as "
            f"'{labels.words[-1][:60]}'; if that is right, they fail when held out, and the "
            "probabilities will be too low"
        )


def check_labels(labels: Vocabulary, texts: int, field: str | None, *, are_whole: bool) -> None:
    """Check the labels of so many texts. They `are_whole` if the user has said how to cut them."""
    if not len(labels):
        raise DataError(
            f"no record has a label in its field '{field}'; check `label`"
            if field
            else f"no line has a label; begin each with {LABEL_PREFIX}NAME, or for records name "
            "`field` and `label`"
        )
    _refuse_prefixes_inside(labels.words)
    if not are_whole:
        refuse_joined_labels(labels.words, field, among=labels.words)
        if not field:
            _refuse_glued_text(labels)
    _check_counts(labels, texts)
    folded = Counter(map(str.casefold, labels.words))
    if alike := [name for name in labels.words if folded[name.casefold()] > 1]:
        alike.sort(key=str.casefold)
        log.warning(f"some labels differ only in case, and stay apart: {some_of(alike)}")
