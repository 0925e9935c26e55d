"""Reading a corpus as a team: each rank spools its own share, and all agree on one vocabulary."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.progress import stage
from wv_cli.text.blocks import WHITESPACE, Text, source_blocks
from wv_cli.text.corpus import Corpus, encode_corpus, require_pairs
from wv_cli.text.options import TextOptions
from wv_cli.text.scan import Lexicon, Scanner, build_lexicon, warn_of_overlong
from wv_cli.text.shares import Piece, hands, plan_shares, stretch_blocks
from wv_cli.text.spool import Spool
from wv_cli.text.vocabulary import ChooseVocabulary, Vocabulary
from wv_cli.text.word_table import WordTable
from wv_cli.training.team import Team

Sighting = tuple[Piece, str, NDArray[np.int64]]  # the words first seen in a piece, and their counts


def _dealt(path: str, options: TextOptions, team: Team) -> Iterator[bytes]:
    dealing = hands(source_blocks(path, options), team.size) if team.leads else iter(())
    nothing = [b""] * team.size
    while hand := team.exchange(next(dealing, nothing))[0]:
        yield hand


def _own_pieces(
    sources: Sequence[str], options: TextOptions, team: Team
) -> Iterator[tuple[Piece, Iterable[bytes]]]:
    plan = plan_shares(sources, options, team.size) if team.leads else ([], [])
    shares, dealt = team.gather(plan)[0]
    for piece in sorted([*shares[team.rank], *map(Piece, dealt)]):
        path = sources[piece.source]
        if piece.source in dealt:
            for turn, hand in enumerate(_dealt(path, options, team)):
                yield Piece(piece.source, turn * team.size + team.rank), [hand]
        elif piece.stop is None:
            yield piece, source_blocks(path, options)
        else:
            yield piece, stretch_blocks(path, piece.start, piece.stop, options)


def _sightings(tokens_after: dict[Piece, int], lexicon: Lexicon) -> list[Sighting]:
    words_after = np.concatenate(([0], np.maximum.accumulate(lexicon.word_of) + 1))
    sightings, first = [], 0
    for piece, tokens in tokens_after.items():
        if (stop := int(words_after[tokens])) > first:
            words = "\n".join(lexicon.words.words_between(first, stop))
            sightings.append((piece, words, lexicon.words.counts[first:stop]))
            first = stop
    return sightings


def _agree(own: list[Sighting], choose: ChooseVocabulary, team: Team) -> Vocabulary:
    """Merged in corpus order, so that counts and ties are those of a single reader."""
    received = team.exchange([own] + [[]] * (team.size - 1))
    table = WordTable()
    for _, words, counts in sorted((s for rank in received for s in rank), key=lambda s: s[0]):
        table.add(words.split("\n"), counts)
    vocabulary = team.gather(choose(table) if team.leads else None)[0]
    assert vocabulary is not None
    return vocabulary


def read_share(
    sources: Sequence[str], options: TextOptions, choose: ChooseVocabulary, team: Team
) -> Corpus:
    spool, scanner, tokens_after = Spool(options.temp_dir), Scanner(), {}
    with stage("Reading") as advance:
        for piece, blocks in _own_pieces(sources, options, team):
            for ids in scanner.ids(Text(blocks, WHITESPACE)):
                spool.append(ids)
                advance(len(ids))
            tokens_after[piece] = len(scanner.tokens)
    lexicon = build_lexicon(scanner.tokens, options)
    corpus = encode_corpus(spool, lexicon, _agree(_sightings(tokens_after, lexicon), choose, team))
    words, sentences, overlong = np.sum(
        team.gather((len(corpus), corpus.sentences, scanner.overlong)), axis=0
    ).tolist()
    if team.leads:
        warn_of_overlong(overlong)
        require_pairs(words, sentences)
    team.gather(None)  # nobody goes on until the leader has found the corpus usable
    return corpus
