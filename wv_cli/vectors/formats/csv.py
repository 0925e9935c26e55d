"""Comma-separated vectors; semicolons are read too."""

from wv_cli.vectors.formats.delimited import delimited_format

FORMAT = delimited_format(";,")
