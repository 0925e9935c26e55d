"""From text to word ids: tokenising, vocabulary, the encoded corpus and phrases."""
