"""The commands that count, make or cut a corpus, and need no vectors."""
