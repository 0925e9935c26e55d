"""Files and streams: opening, unpacking, decoding, tables, records and safe writing."""
