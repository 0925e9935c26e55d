"""A classifier's run: its shape, its held-out texts, and the calibration of its probabilities."""
