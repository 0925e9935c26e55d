"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

from wv_cli.base.errors import DataError


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module of an optional extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise DataError(
            f"this needs the '{extra}' extra ({error}); in wv's source folder run: "
            f"pip install '.[{extra}]'  (from git: 'wv-toolkit[{extra}] @ git+URL'; or the same "
            "with `pipx install -f` or `uv tool install`)"
        ) from error
