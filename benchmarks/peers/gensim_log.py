"""gensim_log.py LOG OUTPUT EPOCHS WORKERS: sessions grouped by PyArrow, then gensim's skip-gram."""

import sys

from gensim.models import Word2Vec
from pyarrow import csv

log, output, epochs, workers = sys.argv[1:]
by_user = csv.read_csv(log).sort_by("time").group_by("user", use_threads=False)
sessions = by_user.aggregate([("item", "list")])["item_list"].to_pylist()
model = Word2Vec(sessions, sg=1, epochs=int(epochs), workers=int(workers))
model.wv.save_word2vec_format(output, binary=True)
