"""sklearn_tfidf.py CORPUS: fit tf-idf to the lines, and print how long the fit alone took."""

import sys
import time

from sklearn.feature_extraction.text import TfidfVectorizer

with open(sys.argv[1], encoding="utf-8") as lines:
    started = time.perf_counter()
    TfidfVectorizer(analyzer=str.split).fit_transform(lines)  # wv's tokens, by the fastest way
print(time.perf_counter() - started)
