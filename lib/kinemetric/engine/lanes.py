"""Working on several videos at once, with their results in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Container, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

LANES = min(8, max(2, (os.cpu_count() or 1) // 2))

Item = TypeVar("Item")
Made = TypeVar("Made")
Key = TypeVar("Key")


def side_by_side(
    step: Callable[[Item, Callable[[], None]], Made],
    items: Iterable[Item],
    needs: Callable[[Item], set[Key]],
    known: Container[Key],
) -> Generator[Made, None, None]:
    """An item waits for an earlier one that makes what it needs too, until that is `known`.

    `step` is given a function that raises once its result is no longer wanted.
    """
    stopped = threading.Event()

    def check() -> None:
        if stopped.is_set():
            raise CancelledError

    threads = ThreadPoolExecutor(LANES, "lane")
    started: deque[tuple[Future[Made], set[Key]]] = deque()
    try:
        for item in items:
            own = needs(item)
            while len(started) >= 2 * LANES or any(
                key not in known for _, theirs in started for key in own & theirs
            ):
                yield started.popleft()[0].result()
            started.append((threads.submit(step, item, check), own))
        while started:
            yield started.popleft()[0].result()
    finally:
        stopped.set()
        threads.shutdown(cancel_futures=True)
