"""A program's strings get what `wv classify` gives the same texts in records."""

import json
from pathlib import Path

import pytest
from labelled import labelled_texts

from wv_cli import Classifier
from wv_cli.vectors.classifier import Curve

TEXTS = [
    *("", "The DOG's king!", "dog\r\nking\ncat", "ki\ufeffng\xa0dog\u3000cat", "cafe\u0301 café"),
    *("__label__pets king", "old dog </s> king", "dog dog dog king", "the old king\0and  dog"),
]


@pytest.mark.parametrize(
    "settings", [{}, {"lowercase": True, "strip_punctuation": True}, {"prose": True}, {"size": 1}]
)
def test_one_text_a_list_and_records_agree(wv, settings):
    texts, labels = zip(*labelled_texts(100), strict=True)
    if "size" in settings:  # which leaves no room for an offset, so the model has a curve
        labels = [
            [own, *["old"] * ("old" in text)] for text, own in zip(texts, labels, strict=True)
        ]
    model = Classifier.train(texts, labels, buckets=999, threads=1, **settings)
    assert isinstance(model._labeller.tables.curve, Curve) == ("size" in settings)
    model.save("m.safetensors")
    Path("t.jsonl").write_text("".join(json.dumps({"t": f"a {text}"}) + "\n" for text in TEXTS))
    rows = wv("classify", "m.safetensors", "t.jsonl", "--field", "t", "-k", 2).rows
    found = model.predict([f"a {text}" for text in TEXTS], 2)
    for text, pairs, row in zip(TEXTS, found, rows, strict=True):
        assert [cell for label, p in pairs for cell in (label, f"{p:.6f}")] == row
        assert model.predict(f"a {text}", 2) == [pairs]
    plain = [text for text in TEXTS if text.isascii() and "\n" not in text]
    assert model.predict(plain * 3000) == [model.predict(text)[0] for text in plain] * 3000
