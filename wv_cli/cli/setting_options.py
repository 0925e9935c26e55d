"""Flags that are made from the declarations of the settings."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wv_cli.settings.declarations import Declaration, checked, declared
from wv_cli.settings.reading import LOGS, READING, TABLES, WORDS, TableOptions
from wv_cli.settings.training import COMMON, Settings
from wv_cli.text.phrase_file import with_phrases

Command = Callable[..., None]
CorpusPaths = Annotated[
    list[str],
    Argument(
        metavar="CORPUS...",
        help="Files, folders, archives or - for stdin; plain or compressed. A line is a sentence.",
    ),
]
TextOutput = Annotated[
    str, Option("--output", "-o", metavar="FILE", help="Write here instead of to stdout.")
]


# What the options of tables mean for a corpus.
_FOR_A_CORPUS = {
    "encoding": "Encoding of the input.",
    "delimiter": "Lines are baskets of tokens, or a table's rows, separated by this; or tab.",
    "header": "Whether the first row of baskets or of a table names the columns.",
}


def _parameter(
    name: str, declaration: Declaration, own_default: Any, can_inherit: bool, hidden: bool = False
) -> Parameter:
    """It defaults to None, so that the library knows what the user chose."""
    kind: Any = str if declaration.metavar and declaration.kind is not float else declaration.kind
    if declaration.repeated:
        kind = list[str]
    flag = "--" + name.replace("_", "-")
    if kind is bool and (
        declaration.default is None
        or (declaration.recorded and declaration.inherited and can_inherit)
    ):
        flag += f"/--no{flag[1:]}"
    if declaration.choices:
        kind = Literal[*declaration.choices]
    shown = declaration.shown or declaration.default or None if own_default is None else own_default
    option = Option(
        flag,
        help=declaration.help + ("" if shown is None else f"  [default: {shown}]"),
        metavar=declaration.metavar,
        show_default=False,
        hidden=hidden,
        rich_help_panel=declaration.group,
    )
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def with_flags(
    command: Command, flags: list[Parameter], **gather: Callable[[dict[str, Any]], Any]
) -> Command:
    """Show Typer the flags in place of a keyword of the command, which gets what `gather` makes.

    A flag that the command has already is shown once, and serves both.
    """
    own = {name: p for name, p in signature(command).parameters.items() if name not in gather}

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {flag.name: arguments[flag.name] for flag in flags}
        gathered = {keyword: make(checked(Settings, given)) for keyword, make in gather.items()}
        command(**{name: arguments[name] for name in own}, **gathered)

    added = (flag for flag in flags if flag.name not in own)
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own.values(), *added)]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def _with_common(
    known: dict[str, Declaration], common: Mapping[str, str]
) -> dict[str, Declaration]:
    """These come first, and are all of the common group. A help of "" is the declared one."""
    first = {
        name: known[name]._replace(group=COMMON, help=help or known[name].help)
        for name, help in common.items()
    }
    return first | {
        name: each._replace(group="Training") if each.group == COMMON else each
        for name, each in known.items()
        if name not in first
    }


def with_settings(
    *names: str,
    common: Mapping[str, str] | None = None,
    helps: Mapping[str, str | None] | None = None,
    **defaults: Any,
) -> Callable[[Command], Command]:
    """Add these settings' flags and the text options; the command gets those chosen as `given`.

    `helps` says what some mean to this command. The help leaves out those for which it has None.
    """
    known = declared(Settings)
    known = known | {
        name: known[name]._replace(group=READING, help=help) for name, help in _FOR_A_CORPUS.items()
    }
    helps = helps or {}
    known |= {name: known[name]._replace(help=help) for name, help in helps.items() if help}
    if "model" in names:
        known["threads"] = known["threads"]._replace(group=known["model"].group)
    if common:
        known = _with_common(known, common)
    wanted = [
        n
        for n in known
        if known[n].group
        and (n in names or n in defaults or known[n].group in (READING, LOGS, WORDS))
    ]
    wanted.sort(
        key=lambda name: (
            known[name].group == TABLES,
            known[name].group == WORDS,
            known[name].group == LOGS,
            known[name].group == READING,
            name in ("encoding", "threads"),
        )
    )
    hidden = {name for name, help in helps.items() if help is None}
    flags = [_parameter(n, known[n], defaults.get(n), "init" in names, n in hidden) for n in wanted]
    return lambda command: with_flags(command, flags, given=with_phrases)


def with_tables(command: Command) -> Command:
    """Add the flags for word lists and test sets; the command gets them as `tables`."""
    flags = [_parameter(name, each, None, False) for name, each in declared(TableOptions).items()]
    return with_flags(command, flags, tables=TableOptions.among)
