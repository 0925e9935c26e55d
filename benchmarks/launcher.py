"""Run a command and write its wall time and peak memory: launcher.py REPORT COMMAND...

A child's ru_maxrss starts at its parent's size, so the parent must be a process as small as this.
"""

import os
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - started
    units_per_mib = 2**20 if sys.platform == "darwin" else 2**10
    with open(report, "w") as file:
        print(seconds, usage.ru_maxrss / units_per_mib, file=file)
    sys.exit(os.waitstatus_to_exitcode(status))
