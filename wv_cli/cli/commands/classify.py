"""`wv classify`."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from wv_cli.cli.help import OUTPUT
from wv_cli.cli.options import AsJson, IdField
from wv_cli.cli.rows import row_format
from wv_cli.cli.setting_options import with_settings
from wv_cli.cli.standard_input import typed_lines
from wv_cli.io.output import check_output, names_folder, open_output
from wv_cli.io.paths import (
    STANDARD_STREAM,
    check_one_stdin,
    expand_paths,
    file_of,
    folder_above_partitions,
    input_name,
    is_pipe,
    wrap_read_errors,
)
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.classifying import Request
from wv_cli.settings.declarations import declared, refuse_without
from wv_cli.settings.reading import LOGS, TextOptions
from wv_cli.settings.resolve import resolve_settings

if TYPE_CHECKING:
    from wv_cli.corpus.documents import Documents
    from wv_cli.corpus.sources.source import Needs
    from wv_cli.search.labelling import Labelling

_RECORDS = "Writing the texts themselves"  # a group in the help
_HELPS: dict[str, str | None] = {
    "field": "The field of text in JSON, CSV, TSV or Parquet. May be repeated.",
    "delimiter": "With --field: what separates a table's columns; or tab.",
    "header": "Whether the first row of a table names the columns.",
    "temp_dir": "Where Parquet and archives wait that come packed or through a pipe.",
    "prose": "For running text: --lowercase --token-pattern words.",
    **dict.fromkeys(("lists", "paragraphs", "split_sentences")),
    **{name: None for name, each in declared(TextOptions).items() if each.group == LOGS},
}


@with_settings("by_file", helps=_HELPS)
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
    score: Annotated[
        str | None, Option(metavar="LABEL", help="Give only this label's probability.")
    ] = None,
    explain: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Add the N words that did most for the label, best first."),
    ] = None,
    annotate: Annotated[
        str | None,
        Option(
            metavar="NAME",
            rich_help_panel=_RECORDS,
            help="Write each record with the new fields NAME and NAME_probability; with --score, "
            "NAME alone.",
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="LABEL",
            rich_help_panel=_RECORDS,
            help="Write the texts whose best label this is or, with --threshold, "
            "whose probability for it reaches that. May be repeated.",
        ),
    ] = None,
    drop: Annotated[
        list[str] | None,
        Option(metavar="LABEL", rich_help_panel=_RECORDS, help="Write all the others."),
    ] = None,
    id_field: IdField = None,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            show_default=False,
            help="Write to this file, or to FOLDER/ a shard for each input file. Shards that are "
            "finished are skipped.  [default: stdout]",
        ),
    ] = STANDARD_STREAM,
    relative_to: Annotated[
        str | None,
        Option(
            metavar="FOLDER",
            rich_help_panel=OUTPUT,
            help="Name each shard by its input's path below this folder.",
        ),
    ] = None,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """Give each line, record or file its labels and their probabilities; or filter or annotate.

    \b
    Example:
      echo 'the king rode to paris' | wv classify topics.safetensors -k 2
      wv classify topics.safetensors corpus.txt --keep royal -o royal.txt.gz
      wv classify topics.safetensors pages.jsonl --field text --annotate topic -o labelled/
    """
    request = Request(
        1 if k is None else k, threshold, keep or (), drop or (), score, annotate, explain or 0
    )
    settings, named = resolve_settings(given, {}), inputs or [STANDARD_STREAM]
    request.check(settings)
    if request.writes_records:
        of_rows = {"k": None if annotate else k, "json": as_json or None, "id": id_field}
        refuse_without("rows, which --keep, --drop and --annotate do not write", of_rows)
    check_one_stdin([path, *named])
    search_threads()
    if names_folder(output):
        _write_shards(path, named, output, relative_to, request, settings, given, id_field, as_json)
        return
    refuse_without("-o FOLDER/", {"relative_to": relative_to})
    format = None if request.writes_records else row_format(output, as_json)
    paths = expand_paths(named)
    check_output(output, [path, *paths])
    from wv_cli.corpus.documents import Documents
    from wv_cli.corpus.sources.source import source_of
    from wv_cli.search.labelling import KEPT, TEXTS

    labelling, options, needs = _loaded(path, request, settings, given, id_field)
    texts = Documents(source_of(paths, options, needs._replace(prompt=any(map(is_pipe, named)))))
    if not request.writes_records:
        _print_rows(labelling, texts, output, format)
        return
    with open_output(output, threads=options.threads) as file:
        counts = labelling.write_records(texts, file, output, folder_above_partitions(named))
    if request.filters:
        log.info(f"kept {counts[KEPT]:,} of {counts[TEXTS]:,} {texts.kind}")


def _loaded(
    path: str, request: Request, settings: TextOptions, given: dict[str, Any], key: str | None
) -> tuple["Labelling", TextOptions, "Needs"]:
    from wv_cli.corpus.sources.source import options_for
    from wv_cli.formats.reading import read_model
    from wv_cli.search.labelling import Labelling

    model = read_model(path, for_queries=True)[0]
    labelling = Labelling(model, input_name(path), request)
    needs = labelling.labeller.needs._replace(key=key, stored=request.writes_records)
    return labelling, options_for(model.tokenizer, settings, given), needs


def _write_shards(
    path: str,
    named: list[str],
    folder: str,
    relative_to: str | None,
    request: Request,
    settings: TextOptions,
    given: dict[str, Any],
    key: str | None,
    as_json: bool,
) -> None:
    from wv_cli.cli.label_shards import ShardLabelling
    from wv_cli.io.shards.plan import plan_shard_paths
    from wv_cli.io.shards.receipts import checksum_of

    if settings.by_file:
        raise OptionError("with `by_file` a file is one text and no shard; write to one file")
    if is_pipe(path):
        raise OptionError("shards record which model made them, so name its file")
    with wrap_read_errors(path):
        checksum = checksum_of(model_file := os.fspath(file_of(path)))
    shards = plan_shard_paths(named, folder, relative_to, also_read=[model_file])
    labelling = ShardLabelling(*_loaded(path, request, settings, given, key), as_json)
    labelling.run(shards, folder, checksum)


def _print_rows(
    labelling: "Labelling", texts: "Documents", output: str, format: str | None
) -> None:
    from wv_cli.cli.label_rows import LabelRows
    from wv_cli.corpus.documents import Documents
    from wv_cli.corpus.sources.strings import Strings

    source, options = texts.source, texts.source.options
    rows = LabelRows(labelling, has_ids=source.needs.key is not None or texts.by_file)
    parts: Iterable[Documents] = [texts]
    is_typed = source.paths == [STANDARD_STREAM] == [output] and os.isatty(0)
    if is_typed and not (options.field or rows.has_ids):
        typed = typed_lines(options.encoding, "type a text on each line")
        parts = (Documents(Strings.of(lines, options, source.needs)) for lines in typed)
    for part in parts:
        if output == STANDARD_STREAM and sys.stdout.isatty() and not format:
            rows.show(part)
        else:
            with open_output(output, threads=options.threads) as file:
                rows.write(part, file, format)
