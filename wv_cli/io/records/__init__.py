"""The fields of records, from JSON Lines, delimited tables and Parquet."""
