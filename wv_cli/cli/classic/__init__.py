"""The original C programs, as a thin layer over the library."""
