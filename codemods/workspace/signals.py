"""These blocks decide what Ctrl-C, `kill` and a closed terminal do."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from types import FrameType

ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def handled(
    numbers: Iterable[int], handler: Callable[[int, FrameType | None], object] | signal.Handlers
) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)


def termination_as_interrupt() -> contextlib.AbstractContextManager[None]:
    """This lets a `kill` or a closed terminal unwind as Ctrl-C does, so that the clean-up runs."""
    return handled((number for number in ENDING if number != signal.SIGINT), signal.default_int_handler)


@contextlib.contextmanager
def signals_held() -> Iterator[list[int]]:
    """This delivers the signals only after the block, which can see those that are waiting."""
    received: list[int] = []
    heeded = [number for number in ENDING if signal.getsignal(number) is not signal.SIG_IGN]
    try:
        with handled(heeded, lambda number, _: received.append(number)):
            yield received
    finally:
        if received:
            signal.raise_signal(received[0])
