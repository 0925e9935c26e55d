"""fse_embed.py VECTORS TEXT OUT THREADS: the mean vector of each line, as `wv embed` gives it."""

import sys

import numpy as np
from fse import Average, IndexedLineDocument
from gensim.models import KeyedVectors

model = Average(
    KeyedVectors.load_word2vec_format(sys.argv[1], binary=True), workers=int(sys.argv[4])
)
model.train(IndexedLineDocument(sys.argv[2]))
np.save(sys.argv[3], model.sv.vectors)
