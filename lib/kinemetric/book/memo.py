"""Tables that take seconds to resample, kept in the cache until any of the lib changes."""

from collections.abc import Callable

import numpy as np

from kinemetric.engine.cache import Cache, Key
from kinemetric.storage import lib_digest


def remembered(key: Key, make: Callable[[], str]) -> str:
    cache, key = Cache(), (lib_digest(), *key)
    if stored := cache.read(key):
        return stored["text"].tobytes().decode()
    text = make()
    cache.write({"text": np.frombuffer(text.encode(), np.uint8)}, key)
    return text
