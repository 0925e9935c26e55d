"""racing.py TRAIN-ARGUMENTS...: `wv train`, as if every thread had a core of its own.

On few cores, only so many threads are ever between scoring a tile and updating it. Here all run on
one core and give way to each other at just that point, so each update comes after one from every
other thread that its scores did not see. It needs Linux, and a Numba cache of its own.
"""

import os
import sys
from typing import Any

from numba import types

from wv_cli.__main__ import main
from wv_cli.kernels import tile
from wv_cli.kernels.jit import helper

give_way = types.ExternalFunction("sched_yield", types.int32())
update = tile._update


@helper
def update_after_the_others(
    own: Any, columns: Any, upcoming: Any, ahead: Any, in_place: bool
) -> None:
    give_way()
    update(own, columns, upcoming, ahead, in_place)


if __name__ == "__main__":
    os.sched_setaffinity(0, {int(os.environ.get("RACING_CORE", min(os.sched_getaffinity(0))))})
    # The ordinary scheduler may hand the core straight back; this one goes round in turn.
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    tile._update = update_after_the_others  # type: ignore[assignment]
    sys.argv[1:1] = ["train"]
    main()
