"""phases.py TRAIN-ARGUMENTS...: `wv train`, which prints the seconds of two of its phases."""

import sys
import time
from typing import Any

from wv_cli.__main__ import main
from wv_cli.training import run
from wv_cli.training.epochs import Epochs


def print_seconds_of(owner: object, name: str) -> None:
    function = getattr(owner, name)

    def timed(*arguments: Any) -> Any:
        began, result = time.perf_counter(), function(*arguments)
        print(time.perf_counter() - began)
        return result

    setattr(owner, name, timed)


if __name__ == "__main__":
    print_seconds_of(run, "count_successors")
    print_seconds_of(Epochs, "run")
    sys.argv[1:1] = ["train"]
    main()
