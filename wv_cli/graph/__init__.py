"""A graph as a corpus: from a file of edges to random walks."""
