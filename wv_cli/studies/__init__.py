"""Work that needs both a corpus and an analysis."""
