"""Errors, file access and word forms, shared by every other folder. No Numba."""
