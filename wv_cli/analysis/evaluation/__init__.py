"""Scores on analogy questions and similarity ratings."""
