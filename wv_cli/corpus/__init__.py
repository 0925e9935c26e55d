"""From text to word ids: tokens, the vocabulary, the encoded corpus, windows and phrases."""
