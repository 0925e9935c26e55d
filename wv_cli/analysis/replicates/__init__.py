"""Many trainings from one reading, to measure what chance alone gives."""
