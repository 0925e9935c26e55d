"""From the corpus that the user named to training data."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from wv_cli.base.errors import OptionError
from wv_cli.base.progress import log
from wv_cli.base.sources import expand_sources, source_name
from wv_cli.text.blocks import text_of_files, text_of_token_lists
from wv_cli.text.corpus import Corpus, read_corpus, require_pairs
from wv_cli.text.options import TextOptions
from wv_cli.text.pair_rows import PairRows, read_pair_rows, read_pair_rows_like
from wv_cli.text.vocabulary import ChooseVocabulary, Vocabulary, choose_vocabulary
from wv_cli.text.vocabulary_file import read_vocabulary_file
from wv_cli.text.word_table import WordTable
from wv_cli.training.examples import Data
from wv_cli.training.settings import Settings
from wv_cli.training.team import Team
from wv_cli.training.team_reading import read_share


class TokenLists(NamedTuple):
    sentences: Iterable[Iterable[Any]]


Input = Sequence[str] | TokenLists  # files, or sentences from a Python program


def vocabulary_rule(settings: Settings, text: TextOptions) -> ChooseVocabulary:
    choose = partial(choose_vocabulary, min_count=settings.min_count, max_vocab=settings.max_vocab)
    if settings.vocab is None:
        return choose
    listed = choose(read_vocabulary_file(settings.vocab, text), place=source_name(settings.vocab))

    def choose_listed(table: WordTable) -> Vocabulary:
        ids = table.add(listed.words)
        if not settings.pairs and (absent := int((table.counts[ids] == 0).sum())):
            log.warning(f"the corpus lacks {absent:,} of --vocab's words, which stay untrained")
        return listed

    return choose_listed


def read_data(
    given: Input,
    settings: Settings,
    text: TextOptions,
    team: Team,
    choose: ChooseVocabulary,
    choose_contexts: ChooseVocabulary | None = None,
) -> Data:
    if isinstance(given, TokenLists):
        if settings.pairs or settings.mpi:
            raise OptionError("pairs=True and mpi=True read files; give their paths")
        corpus = read_corpus(text_of_token_lists(given.sentences), text, choose)
    elif team.size > 1:
        return read_share(given, text, choose, team)
    elif settings.pairs:
        return read_pair_rows(given, text, choose, choose_contexts)
    else:
        corpus = read_corpus(text_of_files(given, text), text, choose)
    require_pairs(len(corpus), corpus.sentences)
    return corpus


def read_held_out(data: Data, settings: Settings, text: TextOptions) -> Data | None:
    if settings.validate is None:
        return None
    sources = expand_sources([settings.validate])
    if isinstance(data, PairRows):
        return read_pair_rows_like(data, sources, text)
    corpus: Corpus = read_corpus(text_of_files(sources, text), text, lambda _: data.vocabulary)
    require_pairs(len(corpus), corpus.sentences, source_name(settings.validate))
    return corpus
