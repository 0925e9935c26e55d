"""Help that groups a command's options by purpose."""

import re
from typing import Any

from typer.core import TyperCommand

OUTPUT = "Output and messages"
_RANGE = re.compile(r"(; |  \[)[^\s;\[]*x[<>]=?[^\s;\]]*(\]?)")  # a wrong value is told its range


class GroupedHelp(TyperCommand):
    """Groups come in the order of their first options; `rich_help_panel` names them."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Arguments": []}
        for param in self.get_params(ctx):
            if record := param.get_help_record(ctx):
                plain = "Options" if param.param_type_name == "option" else "Arguments"
                group = getattr(param, "rich_help_panel", None) or plain
                text = _RANGE.sub(lambda found: found[2] if found[1] == "; " else "", record[1])
                groups.setdefault(OUTPUT if param.name == "help" else group, []).append(
                    (re.sub(" range", "", record[0], flags=re.IGNORECASE), text)
                )
        groups[OUTPUT] = groups.pop(OUTPUT)
        for group, records in groups.items():
            with formatter.section(group):
                formatter.write_dl(records)
