"""The `wv` command: its subcommands, and the one place where failures become exit codes."""

import atexit
import gc
import os
import sys
from copy import copy
from importlib import import_module
from inspect import Parameter
from itertools import takewhile
from typing import Annotated, Any, get_type_hints

import typer
from typer.core import TyperGroup

from wv_cli import __version__
from wv_cli.cli.console import messages, start_reporting
from wv_cli.cli.help import OUTPUT, GroupedHelp
from wv_cli.cli.setting_options import Command, with_flags
from wv_cli.io.guard import watch_inputs
from wv_cli.io.output import discard_writes_to
from wv_cli.runtime.errors import DataError, FileChanged, OptionError, exit_status
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of

# Each is the function of that name (plus `_command`) in the module of that name in `commands`,
# or for these first ones, in `commands.corpus`.
_ON_A_CORPUS = ("vocab", "pairs", "phrases", "walks", "split")
COMMANDS = (
    *_ON_A_CORPUS,
    "train",
    "update",
    "similar",
    "analogy",
    "recommend",
    "embed",
    "classify",
    "export",
    "info",
    "eval",
    "search",
    "plot",
    "bias",
    "drift",
    "classic",
)


def _report(error: BaseException) -> None:
    if isinstance(error, KeyboardInterrupt | BrokenPipeError):
        return
    if isinstance(error, DataError | OptionError | FileChanged | OSError):
        log.error("%s", error)
    elif isinstance(error, MemoryError):
        log.error("out of memory (%s); use a smaller vocabulary or size", error)
    else:
        log.error("unexpected %s: %s; WV_DEBUG=1 shows where", type(error).__name__, error)


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            super().invoke(ctx)
            raise typer.Exit(int(messages.saw_error))  # a command may report one and go on
        except (Exception, KeyboardInterrupt) as error:
            typers_own = type(error).__module__.startswith(("typer", "click"))
            if typers_own or os.environ.get("WV_DEBUG"):
                raise
            _report(error)
            status = exit_status(error)
        # Output that could not be written must not be tried again at exit.
        discard_writes_to(1)
        raise typer.Exit(status)


def _refuse_other_names_for_k(args: list[str], *, has_top: bool) -> None:
    """gensim calls it `topn`, and Typer would suggest --top, which means something else."""
    for flag in (arg.partition("=")[0] for arg in takewhile("--".__ne__, args)):
        if flag in ("--topn", "--top-n", "--topk", "--top-k") or (flag == "--top" and not has_top):
            raise OptionError(f"this command has no {flag}; give the number of answers as -k")


class _Command(GroupedHelp):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of two numbers or choices the last counts, but no file, field or name is dropped."""
        parser, kinds, single = self.make_parser(ctx), get_type_hints(self.callback), []
        for param in self.get_params(ctx):
            takes_text = (
                kinds.get(param.name or "") in (str, str | None) and param.metavar != "SIZE"
            )
            if param.param_type_name == "option" and takes_text and not param.multiple:
                single.append(gathering := copy(param))
                gathering.multiple = True
                gathering.add_to_parser(parser, ctx)
        names = {param.name for param in self.get_params(ctx)}
        if "k" in names and not ctx.resilient_parsing:
            _refuse_other_names_for_k(args, has_top="top" in names)
        given = parser.parse_args(list(args))[0]
        for param in single:
            values = list(dict.fromkeys(given.get(param.name or "", ())))
            if len(values) > 1 and not ctx.resilient_parsing:
                raise OptionError(
                    f"{param.opts[0]} was given more than once ({some_of(values)}), "
                    "but takes one value; leave out the others"
                )
        return super().parse_args(ctx, args)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"wv {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Turn text into word vectors and ask questions about them.

    \b
    Example:
      wv train corpus.txt -o vectors.bin
      wv similar vectors.bin king
    """


def _with_quiet(command: Command) -> Command:
    flag = typer.Option(
        "--quiet",
        "-q",
        rich_help_panel=OUTPUT,
        help="Show only warnings and errors.",
        callback=lambda quiet: start_reporting(quiet=quiet),
    )
    quiet = Parameter(
        "quiet", Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, flag]
    )
    return with_flags(command, [quiet])


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        callback=_overview,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in names:
        folder = "commands.corpus" if name in _ON_A_CORPUS else "commands"
        module = import_module(f"wv_cli.cli.{folder}.{name}")
        command, settings = (
            getattr(module, f"{name}_command"),
            getattr(module, "CONTEXT_SETTINGS", None),
        )
        app.command(name, cls=_Command, context_settings=settings)(
            command if settings else _with_quiet(command)
        )
    return app


def _open_closed_streams() -> None:
    """Open the streams that are closed, as after `>&-`.

    Otherwise the next file to be opened would take the stream's place.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def main() -> None:
    _open_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # Imports make many objects and no garbage; searching them costs a tenth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    start_reporting()
    watch_inputs()
    # Building only the command that was named keeps start-up short.
    named = tuple(name for name in COMMANDS if sys.argv[1:2] == [name])
    build_app(named or COMMANDS)(prog_name="wv", windows_expand_args=False)
