"""Tables that take seconds to resample, kept in the cache until any of the lib changes."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from kinemetric.engine.cache import Cache, Key


@functools.cache
def _lib_digest() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*"))
    sources = (path.read_bytes() for path in files if path.suffix in (".py", ".csv"))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def remembered(key: Key, make: Callable[[], str]) -> str:
    cache, key = Cache(), (_lib_digest(), *key)
    if stored := cache.read(key):
        return stored["text"].tobytes().decode()
    text = make()
    cache.write({"text": np.frombuffer(text.encode(), np.uint8)}, key)
    return text
