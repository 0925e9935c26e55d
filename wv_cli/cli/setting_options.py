"""The flags of commands that read a corpus, made from the declarations of the settings."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wv_cli.base.declarations import Declaration, checked, declared
from wv_cli.corpus.options import READING
from wv_cli.models.settings import Settings

Command = Callable[..., None]
CorpusPaths = Annotated[
    list[str],
    Argument(
        metavar="CORPUS...",
        help="Files, folders or - for stdin; plain, gzip, bzip2, xz or zstd. A line is a sentence.",
    ),
]
TextOutput = Annotated[
    str, Option("--output", "-o", metavar="FILE", help="Write here instead of to stdout.")
]


def _parameter(name: str, declaration: Declaration, own_default: Any) -> Parameter:
    """It defaults to None, so that the library knows what the user chose."""
    kind: Any = str if declaration.metavar else declaration.kind
    flag = "--" + name.replace("_", "-")
    if kind is bool and declaration.inherited:
        flag += f"/--no{flag[1:]}"
    if declaration.choices:
        kind = Literal[*declaration.choices]
    shown = declaration.shown or declaration.default or None if own_default is None else own_default
    option = Option(
        flag,
        help=declaration.help + ("" if shown is None else f"  [default: {shown}]"),
        metavar=declaration.metavar,
        show_default=False,
        rich_help_panel=declaration.group,
    )
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def with_settings(*names: str, **defaults: Any) -> Callable[[Command], Command]:
    """Add these settings' flags and the text options; the command gets those chosen as `given`."""
    known = declared(Settings)
    wanted = [n for n in known if n in names or n in defaults or known[n].group == READING]
    wanted.sort(key=lambda name: known[name].group.startswith("Reading"))

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            given = checked(Settings, {name: arguments.pop(name) for name in wanted})
            command(**arguments, given=given)

        own = [p for p in signature(command).parameters.values() if p.name != "given"]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own]
        parameters += [_parameter(name, known[name], defaults.get(name)) for name in wanted]
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate
