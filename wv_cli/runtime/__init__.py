"""What any part of a run may need: errors, messages, threads, limits and random streams."""
