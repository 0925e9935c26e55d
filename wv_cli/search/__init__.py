"""Finding the best k: one `Index`, and the questions that are put to it."""
