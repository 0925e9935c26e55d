"""Training a model that learns in epochs: its tables, scheduler and checkpoints, put together."""

import zlib
from collections.abc import Callable, Mapping
from typing import Any

from wv_cli.base.words import word_bytes
from wv_cli.training.checkpoint import Checkpoints
from wv_cli.training.continuing import EarlierModel
from wv_cli.training.epochs import run_epochs
from wv_cli.training.examples import Data, contexts_of
from wv_cli.training.learner import Learner
from wv_cli.training.replicas import Replicas
from wv_cli.training.schedule import Hogwild, Scheduler
from wv_cli.training.settings import Settings
from wv_cli.training.tables import Tables, new_tables
from wv_cli.training.team import Team
from wv_cli.vectors.vectors import Weights

_NAMED_APART = ("w", "c")


def _weights(data: Data, tables: Tables, tied: bool) -> Weights:
    return Weights(
        words=data.vocabulary.words,
        counts=data.vocabulary.counts,
        w=tables["w"],
        c=tables["w"] if tied else tables.get("c"),
        context_words=data.context_words,
        extra={name: table for name, table in tables.items() if name not in _NAMED_APART},
    )


def _checksum(data: Data) -> list[int]:
    words = word_bytes("\n".join([*data.vocabulary.words, *contexts_of(data).words]))
    return [
        len(data.spool),
        data.spool.checksum(),
        zlib.crc32(words + data.vocabulary.counts.tobytes()),
    ]


def train_in_epochs(
    learner: Learner,
    data: Data,
    settings: Settings,
    recorded: Mapping[str, Any],
    team: Team,
    earlier: EarlierModel | None,
    held_out: Learner | None,
) -> tuple[Weights, Callable[[], None]]:
    """Returns the weights, and a function to call once they are safely stored."""
    local_replicas = settings.threads if settings.deterministic else 1
    replicas = local_replicas * team.size
    tables = new_tables(learner.shapes, copies=local_replicas + (replicas > 1))
    learner.initialise(tables)
    if earlier is not None:
        earlier.copy_into(tables, data.vocabulary, contexts_of(data))
    weights = _weights(data, tables, settings.tied)

    def identify() -> dict[str, Any]:
        return {
            "the number of --mpi ranks or --deterministic --threads": replicas,
            "the corpus or its vocabulary": team.gather(_checksum(data)),
            "--epochs": settings.epochs,
            "the --init model": earlier and earlier.checksum(),
        }

    checkpoints = Checkpoints(settings, recorded, weights, identify, team)
    checkpoints.restore(tables)
    scheduler: Scheduler = (
        Replicas(learner, tables, settings, team)
        if replicas > 1
        else Hogwild(learner, tables, settings)
    )
    run_epochs(learner, scheduler, tables, settings, checkpoints, held_out)
    return weights, checkpoints.finish
