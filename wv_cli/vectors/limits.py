"""The most that a vector file may hold. Anything larger is damage, and is refused at once."""

MAX_WORDS = 2**31 - 1
MAX_SIZE = 1_000_000  # numbers in a dense row
MAX_SPARSE_SIZE = 100_000_000
MAX_WORD_BYTES = 100_000
MAX_LINE_BYTES = MAX_WORD_BYTES + 32 * MAX_SIZE
MAX_DENSIFIED_CELLS = 1 << 28  # sparse vectors written out or centred: 1 GiB of float32
