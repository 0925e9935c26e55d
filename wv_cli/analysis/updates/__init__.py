"""Updating a model of items with new sessions, unless they would harm it."""
