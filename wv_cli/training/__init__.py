"""One run from start to end: its settings, epochs, checkpoints and warm start."""
