"""How words lean between two groups."""
