"""What the briefest calls need of a model, at hand. One more function call would show."""

import numpy as np

from wv_cli.vectors.model import Model

_MOST_COPIED_BYTES = 1 << 26


class KnownWords:
    """Without a model it knows no word. Whatever it cannot settle is asked of `Lookup`."""

    __slots__ = ("array_rows", "file", "lowers", "matrix", "plain_words_are_here", "rows")

    def __init__(self, model: Model | None = None) -> None:
        self.rows = {} if model is None else model.lookup.indexed
        self.array_rows: dict[str, int] = {}  # the same, if the matrix is a plain array
        # Whether a word of ASCII letters and digits is found only as it is or, if it `lowers`, so.
        self.plain_words_are_here = self.lowers = False
        if model is not None:
            tokenizer = model.lookup.tokenizer
            self.plain_words_are_here = not (tokenizer.lemmatize or tokenizer.recuts)
            self.lowers = tokenizer.lowercase
            self.matrix, self.file = model.matrix, model.mapped_file
            self.array_rows = self.rows if isinstance(model.matrix, np.ndarray) else {}
            # To ask whether a mapped file has changed takes longer than to read a row of it.
            if self.array_rows and self.file and self.matrix.nbytes <= _MOST_COPIED_BYTES:
                model.check_unchanged()
                self.matrix, self.file = np.array(self.matrix), None
