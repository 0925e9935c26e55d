"""Sources of documents. Each turns its kind of input into lines of tokens."""

# The setting that chooses a source, and its class in this folder. Without one, it is lines of text.
SOURCES = {"pairs": "pairs:Pairs"}
