"""sklearn_lsa.py LINES OUTPUT SIZE: fit scikit-learn's usual pipeline for LSA, and pickle it."""

import pickle
import sys

from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

source, output, size = sys.argv[1:]
pipeline = make_pipeline(
    TfidfVectorizer(sublinear_tf=True, min_df=2), TruncatedSVD(int(size), random_state=1)
)
with open(source, encoding="utf-8") as lines:
    pipeline.fit(lines)
with open(output, "wb") as file:
    pickle.dump(pipeline, file)
