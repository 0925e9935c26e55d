"""gensim_similar.py VECTORS: ten neighbours for each word on stdin, in `wv similar`'s rows."""

import sys

from gensim.models import KeyedVectors

vectors = KeyedVectors.load_word2vec_format(sys.argv[1], binary=sys.argv[1].endswith(".bin"))
for word in sys.stdin.read().split():
    for neighbour, cosine in vectors.most_similar(word):
        print(f"{word}\t{neighbour}\t{cosine:.6f}")
