import threading
import time
from contextlib import closing

import pytest

from wv_cli.models.learner import LossStats
from wv_cli.settings.training import Settings
from wv_cli.training.parallel.hogwild import Hogwild
from wv_cli.training.parallel.schedule import Pause

STEPS, EPOCHS = 200, 3


class Counting:
    examples = STEPS

    def __init__(self, first_waits_for=0):
        self.begun, self._lock, self._released = 0, threading.Lock(), threading.Event()
        self._first_waits_for = first_waits_for

    def row_decays(self):
        return {}

    def learn(self, tables, chunk):
        with self._lock:
            self.begun = number = self.begun + 1
        if number >= self._first_waits_for:
            self._released.set()
        assert number > 1 or self._released.wait(20)
        return LossStats(1, float(chunk.key % 1000), 1)


def scheduler_of(learner, **options):
    return Hogwild(learner, {}, Settings(threads=3, epochs=EPOCHS), STEPS, **options)


def test_no_thread_waits_for_a_slow_one_and_each_epoch_gets_its_own_losses():
    scheduler = scheduler_of(Counting(first_waits_for=30))
    epochs = [list(scheduler.run(epoch, 0, lambda: Pause.NO)) for epoch in range(EPOCHS)]
    scheduler.close()
    assert [(len(each), len(set(each))) for each in epochs] == [(STEPS, 1)] * EPOCHS


def test_no_thread_gets_more_than_a_twentieth_of_the_run_ahead():
    learner, begun = Counting(), []

    def learn(tables, chunk):
        stats = Counting.learn(learner, tables, chunk)
        if chunk.first_rate == Settings.alpha:
            time.sleep(0.3)
            begun.append(learner.begun)
        return stats

    learner.learn = learn
    with closing(scheduler_of(learner)) as scheduler:
        list(scheduler.run(0, 0, lambda: Pause.NO))
    assert begun[0] <= STEPS * EPOCHS / 20


def test_a_watched_run_stands_still_between_epochs():
    scheduler = scheduler_of(learner := Counting(), is_watched=True)
    list(scheduler.run(0, 0, lambda: Pause.NO))
    assert learner.begun == STEPS


def test_a_threads_error_reaches_the_caller():
    (learner := Counting()).learn = lambda *_: 1 / 0
    with pytest.raises(ZeroDivisionError):
        list(scheduler_of(learner).run(0, 0, lambda: Pause.NO))


def test_no_thread_outlives_the_last_epoch():
    """The garbage collector would join it at any moment, even one that deadlocks."""
    before, scheduler = set(threading.enumerate()), scheduler_of(Counting())
    for epoch in range(EPOCHS):
        list(scheduler.run(epoch, 0, lambda: Pause.NO))
    assert set(threading.enumerate()) <= before
