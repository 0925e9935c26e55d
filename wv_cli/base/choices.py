"""Choices that both the command line and the library name."""

from typing import Literal

Format = Literal["text", "binary", "glove", "npy", "projector", "model"]
Role = Literal["w", "c", "w+c"]
