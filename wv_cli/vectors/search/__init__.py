"""Exact nearest-neighbour search."""

_inverse_lengths = None  # pickles of release dc6c5c8 name it
