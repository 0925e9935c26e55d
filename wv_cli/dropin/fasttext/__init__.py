"""fastText's Python module."""

from wv_cli.dropin.fasttext import FastText, util
from wv_cli.dropin.fasttext.FastText import _FastText, load_model

__all__ = ["FastText", "_FastText", "load_model", "util"]
