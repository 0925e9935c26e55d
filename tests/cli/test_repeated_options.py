"""No option drops a file or a field that it was given."""

import pytest
from typer.main import get_command

from wv_cli.cli.main import build_app
from wv_cli.runtime.errors import OptionError

SINGLE = [
    pytest.param(command, param.opts[0], id=f"{name} {param.opts[0]}")
    for name, command in get_command(build_app()).commands.items()
    for param in command.params
    if param.param_type_name == "option"
    and param.metavar in ("FILE", "NAME", "MODEL", "VECTORS", "OTHER", "WORD", "A,B")
    and not param.multiple
]


@pytest.mark.parametrize(("command", "flag"), SINGLE)
def test_a_second_file_or_field_is_refused(command, flag):
    with pytest.raises(OptionError, match=rf"{flag} was given more than once \('1', '2'\)"):
        command.make_context("wv", [flag, "1", f"{flag}=2"])


def test_a_value_may_be_repeated_and_a_number_overridden(wv):
    flags = ["--encoding=ascii", "--min-count=9", "--encoding=ascii", "--min-count=2"]
    assert wv("vocab", "-", *flags, stdin="a a b").out == "a 2\n"
    assert "--output" in wv("vocab", "-", "-o", "a", "--output", "b", status=2).err
