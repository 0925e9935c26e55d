"""Keeping the texts that have some labels, and lack others."""

from collections.abc import Sequence

from wv_cli.corpus.documents import Documents
from wv_cli.corpus.record_filter import RecordFilter
from wv_cli.corpus.sources.source import source_of
from wv_cli.io.output import open_output
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.search.labels import Labeller
from wv_cli.settings.reading import TextOptions


def filter_texts(
    labeller: Labeller,
    paths: Sequence[str],
    options: TextOptions,
    output: str,
    keep: Sequence[str],
    drop: Sequence[str],
    threshold: float | None,
) -> None:
    """Write the lines or records that have a label to `keep`, if any is, and none to `drop`."""
    wanted, unwanted = ([labeller.number(each) for each in own] for own in (keep, drop))
    if both := set(wanted) & set(unwanted):
        raise OptionError(f"'{labeller.labels[min(both)]}' is named by both `keep` and `drop`")
    texts = Documents(source_of(paths, options, labeller.needs._replace(stored=True)))
    kept = total = 0
    with (
        open_output(output) as file,
        RecordFilter(texts.stored, file, output, options.encoding) as records,
    ):
        for chosen in labeller.map(labeller.chooser(wanted, unwanted, threshold), texts):
            records.write(chosen)
            kept, total = kept + int(chosen.sum()), total + len(chosen)
    log.info(f"kept {kept:,} of {total:,} {texts.kind}")
