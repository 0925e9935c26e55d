"""Making the shards that are not finished, on all cores.

Reading a small file is mostly Python, for which threads would take turns. So processes share out
the shards, and a shard that is a large part of the work gets threads too.
"""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import BinaryIO, NamedTuple

from wv_cli.io.compression import SUFFIXES, Compression, compression_of
from wv_cli.io.opening import HEAD_BYTES
from wv_cli.io.output import open_shard, removing_leftovers, wrap_write_errors
from wv_cli.io.paths import wrap_read_errors
from wv_cli.io.shards.plan import ShardPaths
from wv_cli.io.shards.receipts import (
    Origin,
    begin_receipt,
    checksum_of,
    finish_receipt,
    is_finished_by_content,
    is_finished_by_dates,
    origin_of,
    read_receipt,
    receipt_path,
)
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.processes import CAN_FORK, in_processes
from wv_cli.runtime.progress import held_warnings, log, stage

# It gets the file to fill and a number of threads, and returns counts that are to be added up.
WriteShard = Callable[[ShardPaths, BinaryIO, int], Counter[str]]
WRITTEN, SKIPPED, FAILED = "written", "skipped", "failed"  # counts of shards

_OVERHEAD_BYTES = 1 << 14  # Opening and writing a shard takes as long as labelling so many.
_BYTES_PER_TASK = 1 << 20
_BYTES_PER_THREAD = 1 << 18


class _Task(NamedTuple):
    shards: list[ShardPaths]
    threads: int


class _Outcome(NamedTuple):
    counts: Counter[str]
    warnings: list[str]
    errors: list[str]
    size: int


def _tasks(shards: Sequence[ShardPaths], cores: int, processes: int) -> Iterator[_Task]:
    """The largest come first, and small ones in groups.

    A shard's threads are its share of the work: of all of it at the start, and later of what is
    left, so that the last ones take over the cores that fall idle.
    """
    left = total = sum(shard.size + _OVERHEAD_BYTES for shard in shards)
    group, size = list[ShardPaths](), 0
    for number, shard in enumerate(sorted(shards, key=lambda shard: -shard.size)):
        group.append(shard)
        size += shard.size + _OVERHEAD_BYTES
        if size >= min(_BYTES_PER_TASK, left / (2 * processes)):
            share = size / (total if number < processes else left) if processes > 1 else 1
            threads = min(math.ceil(cores * share - 0.1), shard.size // _BYTES_PER_THREAD)
            yield _Task(group, max(threads, 1))
            group, size, left = [], 0, left - size


def _compression(path: str) -> Compression | None:
    with open(path, "rb", buffering=0) as file:
        packed = compression_of(file.read(HEAD_BYTES))
    return packed or SUFFIXES.get(os.path.splitext(path)[1].lower())


def _refuse_shard_of_another(target: str, origin: Origin) -> None:
    """Jobs that share a folder may be given inputs of one name."""
    if (receipt := read_receipt(target)) is None or receipt.origin.checksum == origin.checksum:
        return
    other = receipt.origin.path
    with suppress(OSError):
        if not os.path.samefile(other, origin.path) and os.path.exists(target):
            raise DataError(
                f"{target} was made from {other}; name a folder above both inputs by "
                "`relative_to`, or remove that shard"
            )


def _make(write: WriteShard, recipe: str, shard: ShardPaths, threads: int) -> Counter[str]:
    source, target = shard.source, shard.target
    with wrap_read_errors(source):
        origin, compression = origin_of(source, recipe), _compression(source)
    with wrap_write_errors(target):
        receipt = read_receipt(target)
        if receipt and receipt.output and is_finished_by_content(receipt, origin, target):
            begin_receipt(target, origin)  # with the new dates
            finish_receipt(target, receipt.output)
            return Counter({SKIPPED: 1})
        if receipt:
            _refuse_shard_of_another(target, origin)
        elif os.path.lexists(target) and not os.path.exists(receipt_path(target)):
            raise DataError(
                f"{target} is there already, and is no shard that wv wrote; choose another "
                "folder, or remove that file"
            )
        if not os.path.isdir(folder := os.path.dirname(target)):
            os.makedirs(folder, exist_ok=True)
        with open_shard(target, compression, threads) as file:
            counts = write(shard, file, threads)
            _refuse_shard_of_another(target, origin)  # which may have been made meanwhile
            begin_receipt(target, origin)
        finish_receipt(target, checksum_of(target))
    counts[WRITTEN] = 1
    return counts


def _about(shard: ShardPaths, message: str) -> str:
    return message if shard.source in message else f"{shard.source}: {message}"


def _run(write: WriteShard, recipe: str, task: _Task) -> _Outcome:
    outcome = _Outcome(Counter(), [], [], sum(shard.size for shard in task.shards))
    for shard in task.shards:
        try:
            with held_warnings() as warnings:
                outcome.counts.update(_make(write, recipe, shard, task.threads))
            outcome.warnings.extend(_about(shard, warning) for warning in warnings)
        except Exception as error:  # No one shard may cost the others.
            if os.environ.get("WV_DEBUG"):
                raise
            kind = "" if isinstance(error, DataError) else f"unexpected {type(error).__name__}: "
            message = _about(shard, f"{kind}{error}")
            if os.path.isfile(shard.target) and shard.target not in message:
                message += f"; {shard.target} is left from an earlier run"
            outcome.errors.append(message)
            outcome.counts[FAILED] += 1
    return outcome


def write_shards(
    shards: Sequence[ShardPaths], recipe: str, write: WriteShard, cores: int
) -> Counter[str]:
    """Log an error for each shard that fails, and go on. Returns the sums of all counts."""
    due = [each for each in shards if not is_finished_by_dates(each.source, each.target, recipe)]
    counts = Counter({SKIPPED: len(shards) - len(due)})
    processes = max(min(cores, len(due)), 1) if CAN_FORK else 1
    work, tasks = partial(_run, write, recipe), _tasks(due, cores, processes)
    with (
        removing_leftovers([shard.target for shard in shards]),
        in_processes(work, tasks, processes) as outcomes,
        stage("Writing", sum(shard.size for shard in due), "bytes") as advance,
    ):
        for outcome in outcomes:
            for warning in outcome.warnings:
                log.warning("%s", warning)
            for error in outcome.errors:
                log.error("%s", error)
            counts.update(outcome.counts)
            advance(outcome.size)
    return counts
