"""The `Vectors` type, its file formats and nearest-neighbour search."""
