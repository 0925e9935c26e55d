"""`wv classify -o FOLDER/`."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

from wv_cli.cli.label_rows import LabelRows
from wv_cli.cli.rows import ROW_FORMATS
from wv_cli.corpus.annotations import refuse_existing
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.source import Needs, source_of
from wv_cli.corpus.sources.strings import Strings
from wv_cli.io.opening import is_archive_file, open_bytes
from wv_cli.io.output import content_suffix, wrap_write_errors
from wv_cli.io.records.parquet import codec_of
from wv_cli.io.records.partitions import folder_fields
from wv_cli.io.shards.plan import ShardPaths
from wv_cli.io.shards.receipts import Checksum
from wv_cli.io.shards.writing import FAILED, SKIPPED, WRITTEN, write_shards
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.search.labelling import KEPT, TEXTS, Labelling
from wv_cli.settings.classifying import Request
from wv_cli.settings.reading import TextOptions

_FORMATS = {".json": "jsonl", ".ndjson": "jsonl"} | {f".{name}": name for name in ROW_FORMATS}
_WITHOUT_EFFECT = {"threads", "temp_dir", "phrases"}  # What the phrases' file holds is in `joins`.


@dataclass
class ShardLabelling:
    labelling: Labelling
    options: TextOptions
    needs: Needs
    as_json: bool

    def _recipe(self, model: Checksum) -> str:
        """Defaults are left out, so that a release with a new option makes no shard anew."""
        usual = vars(TextOptions()) | Request()._asdict()
        chosen = vars(self.options) | self.labelling.request._asdict()
        names = usual.keys() - _WITHOUT_EFFECT
        options = {name: chosen[name] for name in names if chosen[name] != usual[name]}
        parts = model, options, self.needs.key, self.as_json
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def _row_format(self, shard: ShardPaths) -> str | None:
        named = _FORMATS.get(content_suffix(shard.name))
        if self.as_json and named not in (None, "jsonl"):
            raise DataError(f"`json` and the name {shard.target} ask for different formats")
        return "jsonl" if self.as_json else named

    def _write(self, shard: ShardPaths, file: BinaryIO, threads: int) -> Counter[str]:
        if content_suffix(shard.name) not in _FORMATS and is_archive_file(shard.source):
            raise DataError(f"{shard.source} is an archive; unpack it, or write to one file")
        options = self.options if threads == 1 else replace(self.options, threads=threads)
        texts = Documents(source_of([shard.source], options, self.needs))
        if self.labelling.request.writes_records:
            if "=" in shard.name:  # Whoever reads the folder gets its partitions as fields.
                refuse_existing(self.labelling.new_fields, folder_fields(shard.name), shard.source)
            return self.labelling.write_records(texts, file)
        format, codec = self._row_format(shard), None
        if format == "parquet":
            with open_bytes(shard.source) as stream:
                codec = codec_of(stream, shard.source, options)
        LabelRows(self.labelling, self.needs.key is not None).write(texts, file, format, codec)
        return Counter({TEXTS: len(texts)})

    def run(self, shards: Sequence[ShardPaths], folder: str, model: Checksum) -> None:
        cores, self.options = self.options.threads, replace(self.options, threads=1)
        # Wrong options are refused once, and the workers inherit the kernels.
        kind = Documents(source_of([], self.options, self.needs)).kind
        sample = Strings.of(["a"], self.options, self.labelling.labeller.needs)
        list(self.labelling.labeller.map(self.labelling.answers, Documents(sample)))
        with wrap_write_errors(folder):
            os.makedirs(folder, exist_ok=True)
        counts = write_shards(shards, self._recipe(model), self._write, cores)
        said = [f"wrote {counts[WRITTEN]:,} of {len(shards):,} shards"]
        if counts[WRITTEN]:
            kept = f"kept {counts[KEPT]:,} of " if self.labelling.request.filters else ""
            said[0] += f" ({kept}{counts[TEXTS]:,} {kind})"
        if counts[SKIPPED]:
            said.append(f"skipped {counts[SKIPPED]:,} as finished")
        if counts[FAILED]:
            said.append(f"{counts[FAILED]:,} failed")
        log.info("; ".join(said))
