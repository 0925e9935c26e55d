"""`fasttext.FastText`."""

from typing import Any

import numpy as np

from wv_cli.api.classifier import Classifier
from wv_cli.settings.reading import LABEL_PREFIX


class _FastText:
    def __init__(self, model_path: str) -> None:
        self._classifier = Classifier.load(model_path)
        self.labels = [LABEL_PREFIX + label for label in self._classifier.labels]

    def predict(self, text: str, k: int = 1, threshold: float = 0.0) -> tuple[Any, Any]:
        if "\n" in text:
            raise ValueError("predict processes one line at a time (remove '\\n')")
        [found] = self._classifier.predict(text, k, threshold)
        return tuple(LABEL_PREFIX + label for label, _ in found), np.array([p for _, p in found])


def load_model(path: str) -> _FastText:
    return _FastText(path)
