"""`wv classify`."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from wv_cli.cli.options import AsJson, IdField, refuse_without
from wv_cli.cli.rows import Cell, print_rows, row_format
from wv_cli.cli.setting_options import TextOutput, with_settings
from wv_cli.cli.standard_input import typed_lines
from wv_cli.io.decoding import word_bytes
from wv_cli.io.output import check_output, open_output
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin, expand_paths, input_name
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.wording import as_cell
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.resolve import resolve_settings

if TYPE_CHECKING:
    from wv_cli.corpus.documents import Batch, Documents
    from wv_cli.search.labels import Labeller

Keyed = tuple[Any, list[tuple[str, float]]]  # a text's key, and its labels and their probabilities
_FILTERING = "Filtering"  # a group in the help


@with_settings("by_file")
def classify_command(
    path: Annotated[
        str, Argument(metavar="MODEL", help="A classifier: wv's, or fastText's .bin or .ftz.")
    ],
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="[INPUT...]", help="Files or folders, plain or compressed; else stdin."),
    ] = None,
    k: Annotated[
        int | None,
        Option("-k", min=-1, metavar="K", help="Labels for each text; -1 for all.  [default: 1]"),
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="Count only labels with at least this probability.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="LABEL",
            rich_help_panel=_FILTERING,
            help="Write, unchanged, the texts whose best label this is or, with --threshold, "
            "whose probability for it reaches that. May be repeated.",
        ),
    ] = None,
    drop: Annotated[
        list[str] | None,
        Option(metavar="LABEL", rich_help_panel=_FILTERING, help="Write all the others."),
    ] = None,
    id_field: IdField = None,
    output: TextOutput = STANDARD_STREAM,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """Give each line, record or file its labels and their probabilities, or filter by them.

    \b
    Example:
      echo 'the king rode to paris' | wv classify topics.safetensors -k 2
      wv classify topics.safetensors corpus.txt --keep royal -o royal.txt.gz
    """
    if k == 0:
        raise OptionError("-k must be 1 or more, or -1 for all labels")
    if threshold is not None and not 0 <= threshold <= 1:
        raise OptionError(f"--threshold is a probability, from 0 to 1, not {threshold:g}")
    if keep or drop:
        refuse_without(
            "rows, which --keep and --drop do not write",
            {"k": k, "json": as_json or None, "id": id_field},
        )
    else:
        row_format(output, as_json)
    settings, paths = resolve_settings(given, {}), expand_paths(inputs or [STANDARD_STREAM])
    check_one_stdin([path, *paths])
    check_output(output, [path, *paths])
    search_threads()
    from wv_cli.corpus.documents import Documents
    from wv_cli.corpus.sources.source import options_for, source_of
    from wv_cli.corpus.sources.strings import Strings
    from wv_cli.formats.reading import read_model
    from wv_cli.search.filtering import filter_texts
    from wv_cli.search.labels import Labeller

    model = read_model(path, for_queries=True)[0]
    labeller = Labeller(model, input_name(path))
    options = options_for(model.tokenizer, settings, given)
    if keep or drop:
        filter_texts(labeller, paths, options, output, keep or (), drop or (), threshold)
        return
    source = source_of(paths, options, labeller.needs._replace(key=id_field))
    has_ids = id_field is not None or bool(options.by_file)
    asked = labeller.how_many(k or 1), threshold or 0
    printer = _Printer(labeller, *asked, output, as_json, has_ids)
    if paths == [STANDARD_STREAM] == [output] and os.isatty(0) and not (options.field or has_ids):
        for lines in typed_lines(options.encoding, "type a text on each line"):
            printer.print_labels(Documents(Strings.of(lines, options, labeller.needs)))
    else:
        printer.print_labels(Documents(source))


@dataclass
class _Printer:
    labeller: "Labeller"
    k: int
    threshold: float
    output: str
    as_json: bool
    has_ids: bool  # Each row opens with its document's key.
    _numbers: Iterator[int] = field(default_factory=lambda: count(1))  # of the texts

    def _pipe_rows(self, batch: "Batch") -> bytes:
        rows = self.labeller.rows(self.labeller.best(batch, self.k, self.threshold))
        if not self.has_ids:
            return rows
        ids = (word_bytes("" if key is None else as_cell(str(key))) for key in batch.keys)
        pairs = zip(ids, rows.split(b"\n"), strict=False)
        return b"".join([b"%b\t%b\n" % pair if pair[1] else pair[0] + b"\n" for pair in pairs])

    def _found(self, batch: "Batch") -> Iterator[Keyed]:
        best = self.labeller.best(batch, self.k, self.threshold)
        return zip(batch.keys, self.labeller.named(best), strict=True)

    def print_labels(self, texts: "Documents") -> None:
        labeller, format = self.labeller, row_format(self.output, self.as_json)
        is_shown = self.output == STANDARD_STREAM and sys.stdout.isatty() and not format
        if format in (None, "tsv") and not is_shown:
            with open_output(self.output) as file:
                file.writelines(labeller.map(self._pipe_rows, texts))
            return
        found: Iterable[Keyed] = chain.from_iterable(labeller.map(self._found, texts))
        if format == "parquet":  # A column has one type.
            found = ((None if key is None else str(key), own) for key, own in found)
        if is_shown and self.k > 1:
            self._show_lines(found)
        else:
            self._write_rows(found, width=1 if format == "jsonl" else self.k)

    def _show_lines(self, found: Iterable[Keyed]) -> None:
        """A terminal has no room for many columns, so each label gets a line."""
        if not self.has_ids:
            found = ((next(self._numbers), own) for _, own in found)
        none: list[tuple[str, float | None]] = [("", None)]
        rows = ((key, *pair) for key, own in found for pair in own or none)
        print_rows(("id" if self.has_ids else "text", "label", "probability"), rows)

    def _write_rows(self, found: Iterable[Keyed], width: int) -> None:
        """A row is filled up to `width` labels, as a table has a cell in every column."""
        suffixes = ["", *(f"_{rank}" for rank in range(2, self.k + 1))]
        columns = [name + suffix for suffix in suffixes for name in ("label", "probability")]
        rows = ([key, *chain[Cell](*own), *[None, None] * (width - len(own))] for key, own in found)
        first = 0 if self.has_ids else 1
        print_rows(
            ["id", *columns][first:],
            (row[first:] for row in rows),
            as_json=self.as_json,
            output=self.output,
            kinds=[str, *[str, float] * self.k][first:],
        )
