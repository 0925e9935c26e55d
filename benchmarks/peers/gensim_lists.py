"""gensim_lists.py CORPUS OUTPUT MODULE:CLASS NAME=VALUE...: the seconds that one constructor takes.

The sentences are lists in memory. A run on a few of them comes first, and loads any compiled code.
"""

import sys
import time
from ast import literal_eval
from pkgutil import resolve_name

corpus, output, name, *pairs = sys.argv[1:]
settings = {name: literal_eval(value) for name, value in (pair.split("=") for pair in pairs)}
model_class = resolve_name(name)
with open(corpus, encoding="utf-8", errors="replace") as lines:
    sentences = [line.split() for line in lines]
model_class(sentences[:100], **settings | {"min_count": 1})

began = time.perf_counter()
model = model_class(sentences, **settings)
print(time.perf_counter() - began)
model.wv.save_word2vec_format(output, binary=True)
