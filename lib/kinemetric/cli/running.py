"""Exit statuses: 0 when nothing failed, 1 when some videos did, 2 when the run could not go on."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable

from kinemetric.errors import SetupError


def run(program: Callable[[], object]) -> None:
    # As on Ctrl-C, calls that are paid for are then awaited.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Searching torch's objects for cycles on the way out takes a quarter of a second.
    atexit.register(gc.freeze)
    try:
        program()
    except (SetupError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
