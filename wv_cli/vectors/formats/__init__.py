"""The table of formats. Each is the `FORMAT` in the file of its name."""

# With the suffix that chooses it for writing; any other name is text. Readers are tried in order.
FORMATS = {
    "model": ".safetensors",
    "fasttext": None,
    "npy": ".npy",
    "parquet": None,
    "jsonl": None,
    "projector": None,
    "tsv": None,
    "text": None,
    "binary": ".bin",
    "csv": None,
    "glove": None,
}
