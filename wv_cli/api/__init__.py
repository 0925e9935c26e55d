"""The public names, which `wv_cli` gives out: a thin face over the folders below."""
