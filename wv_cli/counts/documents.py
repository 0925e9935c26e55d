"""The term-document matrix of some files, or of their lines."""

import numpy as np

from wv_cli.base.errors import DataError
from wv_cli.base.progress import stage
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.word_table import WordTable
from wv_cli.counts.cells import Budget, CellMatrix
from wv_cli.counts.counter import Batch, batch_of_cells, sum_batches
from wv_cli.kernels.tokens import LINE_END

_MOST_DOCUMENTS = 2**31 - 2
_ALL_IN_MEMORY = 2**62


def count_terms(source: Source, *, lines: bool) -> tuple[WordTable, Documents, CellMatrix]:
    """The matrix has a row for each term of the table and a column for each document."""
    scanned = scan(source)
    spool, lexicon = scanned.token_ids(), scanned.lexicon
    documents = Documents(scanned.files, lines=lines)
    if not lexicon.words.counts.any():
        raise DataError("the documents are empty; check the paths and the text options")
    if len(documents) > _MOST_DOCUMENTS:
        raise DataError(f"there are over {_MOST_DOCUMENTS:,} lines; search fewer files at once")
    shape = len(lexicon.words), len(documents)
    # The ids that are no tokens are negative, so they find the -1s at the end.
    term_of = np.append(lexicon.word_of, np.full(2, -1, np.int32))
    ended = 0

    def read(start: int, most: int) -> Batch:
        nonlocal ended
        ids = spool.read(start, start + most)
        columns = np.cumsum(ids == LINE_END, dtype=np.int64) + ended
        ended, terms = int(columns[-1]), term_of.take(ids)
        is_term = terms >= 0
        columns = documents.of_lines(columns)
        return batch_of_cells(len(ids), terms[is_term], columns[is_term], 1.0, shape[0])

    budget = Budget(_ALL_IN_MEMORY, spool.folder)
    with stage("Counting", len(spool)) as advance:
        counts = sum_batches(read, len(spool), shape, budget, scanned.threads, advance)
    return lexicon.words, documents, counts
