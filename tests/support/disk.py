"""A full disk, for this process alone."""

import contextlib
import resource


@contextlib.contextmanager
def room_for(size):
    """A write that would make any file larger fails, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
