"""The `wv` program. Signals are handled before anything slow is imported."""

import os
import signal
import sys
from contextlib import suppress

from wv_cli.runtime.errors import stop_signals


def _stop(number: int, _: object) -> None:
    """Exit from here: an exception can be swallowed, as in LLVM's callbacks while kernels load."""
    with suppress(Exception):
        if output := sys.modules.get("wv_cli.io.output"):
            output.remove_unfinished_files()
        if "rich.live" in sys.modules and os.isatty(2):
            os.write(2, b"\r\x1b[2K\x1b[?25h")  # erase the progress bar and show the cursor
    os._exit(128 + number)


def main() -> None:
    for number in stop_signals():
        signal.signal(number, _stop)
    # PyArrow's own allocator reserves a gigabyte of addresses, which `ulimit -v` counts.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from wv_cli.cli.main import main

    main()


if __name__ == "__main__":
    main()
