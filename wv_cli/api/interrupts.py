"""Ctrl-C inside a program that goes on afterwards, such as a notebook."""

import _thread
import gc
import signal
import threading
from collections.abc import Callable
from traceback import walk_stack
from types import FrameType
from typing import TypeVar

Result = TypeVar("Result")

_RETRY_SECONDS = 0.02


def _is_in_llvm(frame: FrameType | None) -> bool:
    modules = (each.f_globals.get("__name__", "") for each, _ in walk_stack(frame))
    return any(name.startswith("llvmlite.binding") for name in modules)


def interruptible(work: Callable[[], Result]) -> Result:
    """Do the work. Ctrl-C raises KeyboardInterrupt, and leaves no thread or table behind."""
    before = signal.getsignal(signal.SIGINT)

    def interrupt(number: int, frame: FrameType | None) -> None:
        # LLVM's callbacks would swallow the exception, and lose the kernel that is being compiled.
        if _is_in_llvm(frame):
            threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
        elif callable(before):
            before(number, frame)

    is_ours = callable(before) and threading.current_thread() is threading.main_thread()
    if is_ours:
        signal.signal(signal.SIGINT, interrupt)
    try:
        return work()
    except KeyboardInterrupt as stop:
        # A notebook keeps the last traceback, and with it all that the run held.
        stop.__context__ = stop.__traceback__ = None
        gc.collect()
        raise stop from None
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, before)
