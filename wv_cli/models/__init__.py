"""A file for each objective, and the parts that several share. `settings/models.py` lists them."""
