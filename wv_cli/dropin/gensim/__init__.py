"""gensim's `Word2Vec` and `FastText`, whose epochs run on our kernels. All else is gensim's own."""

from gensim.models import KeyedVectors

from wv_cli.dropin.gensim.models import FastText, Word2Vec

__all__ = ["FastText", "KeyedVectors", "Word2Vec"]
