"""implicit_als.py SESSIONS HISTORIES K THREADS: rows of line number and item, by ALS."""

import sys

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

sessions, histories = ([line.split() for line in open(path)] for path in sys.argv[1:3])  # noqa: SIM115
items = sorted({item for session in sessions for item in session})
column = {item: place for place, item in enumerate(items)}


def matrix(lines: list[list[str]], decay: float) -> csr_matrix:
    cells = {
        (row, column[item]): max(decay ** (len(line) - 1 - at), 1e-9)
        for row, line in enumerate(lines)
        for at, item in enumerate(line)
        if item in column
    }
    return csr_matrix((list(cells.values()), np.transpose(list(cells))), (len(lines), len(items)))


with threadpool_limits(1, "blas"):  # as implicit asks
    model = AlternatingLeastSquares(100, 10, 5, num_threads=int(sys.argv[4]), random_state=1)
    model.fit(matrix(sessions, 1), show_progress=False)
    # ALS knows no order, so a history's latest items get the most confidence.
    asked, users = 10 * matrix(histories, 0.7), np.arange(len(histories))
    offers, _ = model.recommend(users, asked, int(sys.argv[3]), recalculate_user=True)
for number, own in enumerate(offers, 1):
    print("".join(f"{number}\t{items[place]}\n" for place in own), end="")
