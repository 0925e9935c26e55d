"""Telling the user when punctuation splits the counts of words, as `end.` does that of `end`."""

import numpy as np

from wv_cli.runtime.progress import log
from wv_cli.settings.reading import TextOptions
from wv_cli.text.word_table import WordTable

_MARKS = ".,;:!?\"')]”’»…।،؟"
_LAST_BYTES = [mark.encode()[-1] for mark in _MARKS]
_NOTABLE_SHARE = 0.03  # of the tokens; English prose has over a tenth


def point_out_punctuation(table: WordTable, options: TextOptions) -> None:
    if options.token_pattern or options.strip_punctuation or options.reads_items or options.pairs:
        return
    words, total = table.words, int(table.counts.sum())
    marked = np.flatnonzero(np.isin(words.spellings[words.starts[1:] - 2], _LAST_BYTES))
    marked = marked[np.diff(words.starts)[marked] > 2]
    if table.counts[marked].sum() <= _NOTABLE_SHARE * total:
        return
    spelled, bare = list(words.at(marked)), WordTable()
    stripped = [word.rstrip(_MARKS) for word in spelled]
    places = bare.add([own * (own != word) for own, word in zip(stripped, spelled, strict=True)])
    is_a_word = np.append(table.find(bare) >= 0, False)[places]
    if (share := table.counts[marked[is_a_word]].sum() / total) > _NOTABLE_SHARE:
        example = words[int(marked[is_a_word][table.counts[marked[is_a_word]].argmax()])]
        log.info(
            f"{share:.0%} of the tokens are another word plus punctuation, such as "
            f"'{example[:60]}'; `prose` makes them one word"
        )
