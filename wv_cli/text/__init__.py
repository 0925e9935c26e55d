"""From text to words: the `Tokenizer`, word forms, phrases and n-grams."""
