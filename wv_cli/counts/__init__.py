"""Co-occurrence and term-document matrices and their weightings."""
