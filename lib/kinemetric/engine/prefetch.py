"""Running an iterator ahead of its reader."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def prefetch(
    items: Generator[Item, None, None], depth: int, weight: Callable[[Item], float]
) -> Generator[Item, None, None]:
    """Yield `items` while a thread produces at most `depth` more loads, each of weight 1.

    Handing a small frame to another thread costs more than decoding it.
    """

    def next_load() -> list[Item]:
        load, total = [], 0.0
        for item in items:
            load.append(item)
            if (total := total + weight(item)) >= 1:
                break
        return load

    thread = ThreadPoolExecutor(1, "decode")
    try:
        ahead = deque(thread.submit(next_load) for _ in range(depth))
        while load := ahead.popleft().result():
            ahead.append(thread.submit(next_load))
            yield from load
    finally:
        thread.shutdown(cancel_futures=True)
        items.close()
