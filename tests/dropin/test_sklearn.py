import pickle

import numpy as np
import pytest
from labelled import labelled_texts
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from wv_cli.dropin.sklearn import TextClassifier

TEXTS, TOPICS = map(list, zip(*labelled_texts(120), strict=True))


@pytest.mark.parametrize(
    "names", [(10, 2, -1), (True, False, False), ("1", "1.0", "a|b c"), (3.0, 1.0, 2.0)]
)
def test_labels_keep_their_type_and_columns_follow_the_classes(names):
    labels = [names[["pets", "royal", "food"].index(topic)] for topic in TOPICS]
    model = TextClassifier(buckets=999).fit(TEXTS, labels)
    texts = ["my dog and cat", "the king and queen", "bread and soup", "", None]
    found, probabilities = model.predict(texts), model.predict_proba(texts)
    assert found[:3].tolist() == list(names) and type(found.tolist()[0]) is type(names[0])
    assert model.classes_.tolist() == sorted(set(names))
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], found)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(texts), probabilities)


def test_it_serves_in_a_search_and_repeats_for_a_seed():
    model = TextClassifier(buckets=999, random_state=0)
    pipeline = make_pipeline(FunctionTransformer(np.char.lower), model)
    grid = {"textclassifier__word_ngrams": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc_ovr", error_score="raise")
    assert is_classifier(model) and search.fit(np.char.upper(TEXTS), TOPICS).best_score_ > 0.95
    column = np.array(TEXTS)[:, None]
    assert_array_equal(*(clone(model).fit(X, TOPICS).predict_proba(X) for X in (TEXTS, column)))


def test_mistakes_raise_what_scikit_learn_raises():
    with pytest.raises(NotFittedError):
        TextClassifier().predict(TEXTS)
    for X, y, message in [
        ("one text", TOPICS, "string object received"),
        (TEXTS, TOPICS[1:], "119 labels"),
        (TEXTS, np.linspace(0, 1, 120), "Unknown label type"),
        (TEXTS, ["a"] * 120, "two classes"),
        (np.array([TEXTS, TEXTS]).T, TOPICS, "one column"),
    ]:
        with pytest.raises(ValueError, match=message):
            TextClassifier().fit(X, y)
