"""gensim_train.py CORPUS OUTPUT NAME=VALUE...: train by gensim's fastest path, corpus_file."""

import sys
from ast import literal_eval

from gensim.models import Word2Vec

corpus, output, *pairs = sys.argv[1:]
settings = {name: literal_eval(value) for name, value in (pair.split("=") for pair in pairs)}
Word2Vec(corpus_file=corpus, **settings).wv.save_word2vec_format(output, binary=True)
