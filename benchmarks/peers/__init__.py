"""Programs that do with other libraries what wv does, each run as its own process."""
