"""`wv split`."""

from typing import Annotated, Any

from typer import Option

from wv_cli.cli.options import check_share
from wv_cli.cli.rows import check_text_name
from wv_cli.cli.setting_options import CorpusPaths, with_settings
from wv_cli.io.output import check_output, content_suffix, same_file
from wv_cli.io.paths import check_one_stdin, expand_paths
from wv_cli.runtime.errors import OptionError
from wv_cli.settings.resolve import resolve_settings


@with_settings()
def split_command(
    corpus: CorpusPaths,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="For the earlier sessions.")
    ],
    held_out: Annotated[str, Option(metavar="FILE", help="For the latest sessions.")],
    share: Annotated[
        float, Option(metavar="X", help="Of the sessions, the share to hold out.")
    ] = 0.1,
    *,
    given: dict[str, Any],
) -> None:
    """Hold out the latest sessions of a log, to score a model on.

    Sessions go by their first --order-by, or else as they stand. Each becomes a line, with tabs
    between its items, so read both files with --delimiter tab. Items stay as they are spelled:
    give the options that make words to `wv train`.

    \b
    Example:
      wv split log.csv --field item --group-by user --order-by time -o a.tsv --held-out b.tsv
    """
    check_share(share)
    if output == held_out or same_file(output, held_out):
        raise OptionError("--output and --held-out name one file; give each its own")
    settings, paths = resolve_settings(given, {}), expand_paths(corpus)
    check_one_stdin(paths)
    for path in (output, held_out):
        if content_suffix(path) != ".tsv":
            check_text_name(path, " or .tsv")
        check_output(path, paths)

    from wv_cli.corpus.splitting import split_by_time

    split_by_time(paths, settings, share, output, held_out)
