"""The processes that train one model together: this one alone, or the ranks of an MPI job."""

from collections.abc import Sequence
from typing import TypeVar

from wv_cli.base.machine import usable_cores

Item = TypeVar("Item")


class Ranks:
    """This process alone. Every rank must make the same calls in the same order."""

    rank = 0
    size = 1
    cores = usable_cores()  # that this process should use

    @property
    def leads(self) -> bool:
        """The leader reports and writes."""
        return self.rank == 0

    def gather(self, item: Item) -> list[Item]:
        """Every process's item, by rank."""
        return [item]

    def exchange(self, items: Sequence[Item]) -> list[Item]:
        """Send items[r] to rank r, and return what each rank sent here."""
        return list(items)
