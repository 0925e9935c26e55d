"""How words change between models."""
