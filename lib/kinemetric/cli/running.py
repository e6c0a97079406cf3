"""Exit statuses: 0 when nothing failed, 1 when some videos did, 2 when the run could not start."""

import sys
from collections.abc import Callable

from kinemetric.errors import SetupError


def run(program: Callable[[], object]) -> None:
    try:
        program()
    except (SetupError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
