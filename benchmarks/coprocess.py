"""coprocess.py LINES COMMAND...: replies a second, each awaited, after the first three."""

import subprocess
import sys
import time
from pathlib import Path

lines, times = Path(sys.argv[1]).read_bytes().splitlines(True), []
with subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
    assert process.stdin and process.stdout
    for line in lines:
        process.stdin.write(line)
        process.stdin.flush()
        assert b'"answers"' in process.stdout.readline()
        times.append(time.perf_counter())
# A command may scan for its first few items before it builds an index of them.
print((len(times) - 3) / (times[-1] - times[2]))
