"""Working on several videos at once, with their results in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

LANES = min(8, max(2, (os.cpu_count() or 1) // 2))
# How many results a lane may be ahead of a slow one.
LEAD = 4

Item = TypeVar("Item")
Made = TypeVar("Made")


def side_by_side(
    step: Callable[[Item, Callable[[], None]], Made], items: Iterable[Item], lanes: int
) -> Generator[Made, None, None]:
    """`step` is given a function that raises once its result is no longer wanted."""
    stopped = threading.Event()

    def check() -> None:
        if stopped.is_set():
            raise CancelledError

    threads = ThreadPoolExecutor(lanes, "lane")
    started: deque[Future[Made]] = deque()
    try:
        for item in items:
            if len(started) >= LEAD * lanes:
                yield started.popleft().result()
            started.append(threads.submit(step, item, check))
        while started:
            yield started.popleft().result()
    finally:
        stopped.set()
        threads.shutdown(cancel_futures=True)
