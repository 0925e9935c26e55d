"""Training: settings, scheduling over threads and ranks, and one file per model."""
