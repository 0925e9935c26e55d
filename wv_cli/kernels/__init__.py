"""Compiled loops: arrays and scalars in, no input or output."""
