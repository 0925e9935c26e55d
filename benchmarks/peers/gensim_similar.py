"""gensim_similar.py VECTORS [--all]: ten neighbours of each word on stdin, in `wv similar`'s rows.

gensim has no call for a batch, so its users ask for one word at a time.
"""

import sys

from gensim.models import KeyedVectors

vectors = KeyedVectors.load_word2vec_format(sys.argv[1], binary=sys.argv[1].endswith(".bin"))
for word in vectors.index_to_key if "--all" in sys.argv else sys.stdin.read().split():
    for neighbour, cosine in vectors.most_similar(word):
        print(f"{word}\t{neighbour}\t{cosine:.6f}")
