"""Progress with the time remaining, on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(label: str, unit: str, total: int, shown: bool) -> "tqdm[Any]":
    """A bar that appears only for work that lasts more than a second."""
    return tqdm(
        desc=label,
        unit=unit,
        total=total,
        disable=not (shown and total),
        delay=1,
        # A log file gets a line now and then, where a terminal gets a moving bar.
        mininterval=0.2 if sys.stderr.isatty() else 5,
        # The overall rate: frames pass in bursts, between batches.
        smoothing=0,
    )
