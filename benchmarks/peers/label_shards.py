"""Annotate and filter shards of JSON Lines: label_shards.py MODULE MODEL IN OUT PROCESSES

It runs in the environment of `make peers`, with the fastest JSON and gzip that Python has.
"""

import sys
from importlib import import_module
from itertools import islice
from multiprocessing import Pool
from pathlib import Path

import orjson
from isal import igzip

LABEL, THRESHOLD, BATCH = "__label__en", 0.65, 1000


def label_shard(path: Path) -> None:
    with igzip.open(path) as lines, igzip.open(Path(output, path.name), "wb", 1) as file:
        while records := list(map(orjson.loads, islice(lines, BATCH))):
            texts = [record["text"].replace("\n", " ") for record in records]
            if module == "fasttext_new":
                labels, chances = model.predict_batch(texts, threads=1)
            else:
                labels, chances = model.predict(texts)
            kept = [
                record | {"language": "en", "language_probability": float(chance)}
                for record, [label], [chance] in zip(records, labels, chances, strict=True)
                if label == LABEL and chance >= THRESHOLD
            ]
            file.write(b"".join(orjson.dumps(record) + b"\n" for record in kept))


module, model_path, folder, output, processes = sys.argv[1:]
model = import_module(module).load_model(model_path)
if __name__ == "__main__":
    Path(output).mkdir(exist_ok=True)
    with Pool(int(processes)) as pool:
        pool.map(label_shard, sorted(Path(folder).iterdir()), chunksize=1)
