"""The table of formats. It loads none of them, so that help stays quick."""

from typing import NamedTuple


class Entry(NamedTuple):
    format: str  # "file:name" in this folder, of a `Format`
    suffix: str | None = None  # that chooses it for writing; any other name is text


# Readers are tried in this order.
FORMATS = {
    "model": Entry("model:FORMAT", ".safetensors"),
    "fasttext": Entry("fasttext:FORMAT"),
    "ftz": Entry("fasttext_classifier:FTZ", ".ftz"),
    "npy": Entry("npy:FORMAT", ".npy"),
    "parquet": Entry("parquet:FORMAT", ".parquet"),
    "jsonl": Entry("jsonl:FORMAT", ".jsonl"),
    "projector": Entry("projector:FORMAT"),
    "tsv": Entry("delimited:TSV", ".tsv"),
    "text": Entry("text:TEXT"),
    "binary": Entry("binary:FORMAT", ".bin"),
    "csv": Entry("delimited:CSV", ".csv"),
    "glove": Entry("text:GLOVE"),
}
BY_SUFFIX = {entry.suffix: name for name, entry in FORMATS.items() if entry.suffix}
# Text under such a name would open in no program that goes by it.
FOREIGN = {".json", ".ndjson", ".npz", ".h5", ".hdf5", ".pkl", ".pickle", ".pt", ".pth"}
FOREIGN |= {".xlsx", ".xls", ".arrow", ".feather", ".pq", ".sqlite", ".zip", ".tar", ".tgz"}
