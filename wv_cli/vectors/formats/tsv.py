"""Tab-separated vectors. The numbers may also be one column, with spaces between them."""

from wv_cli.vectors.formats.delimited import delimited_format

FORMAT = delimited_format("\t")
