"""gensim_fasttext.py CORPUS OUTPUT NAME=VALUE...: train FastText and save only its words."""

import sys
from ast import literal_eval

from gensim.models.fasttext import FastText

corpus, output, *pairs = sys.argv[1:]
settings = {name: literal_eval(value) for name, value in (pair.split("=") for pair in pairs)}
FastText(corpus_file=corpus, **settings).wv.save_word2vec_format(output, binary=True)
