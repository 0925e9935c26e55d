"""gensim_embed.py VECTORS TEXT OUT: the mean vector of each line, as `wv embed` gives it."""

import sys

import numpy as np
from gensim.models import KeyedVectors

vectors = KeyedVectors.load_word2vec_format(sys.argv[1], binary=True)
nothing = np.zeros(vectors.vector_size, np.float32)
with open(sys.argv[2], encoding="utf-8") as lines:
    means = [
        vectors.get_mean_vector(words, pre_normalize=False) if words else nothing
        for words in map(str.split, lines)
    ]
np.save(sys.argv[3], np.array(means, np.float32))
