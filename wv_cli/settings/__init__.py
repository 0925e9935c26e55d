"""Every setting: its declaration, its default and what it conflicts with. No NumPy."""
