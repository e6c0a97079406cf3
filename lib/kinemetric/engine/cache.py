"""The store of signals on disk. Losing any of it costs time, never a result."""

import contextlib
import hashlib
import logging
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xxhash
from numpy.typing import NDArray

from kinemetric.errors import SetupError
from kinemetric.storage import cache_root, write_atomically

log = logging.getLogger(__name__)

DEFAULT_LIMIT_GB = 20
# Pruning lists every entry, so it waits until this share of the limit has been written.
PRUNE_AFTER = 0.02
CHECKSUM_BYTES = 8

Arrays = dict[str, NDArray[Any]]
Key = tuple[object, ...]


class Cache:
    def __init__(self, enabled: bool = True) -> None:
        self.folder = cache_root() / "signals"
        self.limit = _limit()
        self._readable = self._writable = enabled
        self._written = 0

    def read(self, key: Key) -> Arrays | None:
        if not self._readable:
            return None
        path = self._path(key)
        try:
            arrays = _unpacked(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError) as error:
            log.warning("The cache entry %s is unreadable (%s) and is measured again", path, error)
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return arrays

    def write(self, arrays: Arrays, key: Key) -> None:
        if not self._writable:
            return
        content = _packed(arrays)
        try:
            write_atomically(self._path(key), content)
        except OSError as error:
            # Several threads meet the same fault.
            first, self._writable = self._writable, False
            if first:
                log.warning("Nothing more is cached: %s: %s", self.folder, error.strerror)
        self._written += len(content)
        if self._written > PRUNE_AFTER * self.limit:
            self.prune()

    def close(self) -> None:
        if self._written:
            self.prune()

    def entries(self) -> list[tuple[float, int, Path]]:
        """Time of last use, size and path of each entry, the oldest first."""
        found = []
        for path in self.folder.glob("??/*"):
            with contextlib.suppress(FileNotFoundError):  # Another run may be pruning.
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
        return sorted(found)

    def prune(self, limit: float | None = None) -> None:
        """Remove the entries used longest ago until the rest fit the limit."""
        entries = self.entries()
        excess = sum(size for _, size, _ in entries) - (self.limit if limit is None else limit)
        for _, size, path in entries:
            if excess <= 0:
                break
            with contextlib.suppress(OSError):
                path.unlink()
            excess -= size
        self._written = 0

    def _path(self, key: Key) -> Path:
        name = hashlib.sha256(repr(key).encode()).hexdigest()
        return self.folder / f"{name[:2]}/{name[2:40]}"


def _packed(arrays: Arrays) -> bytes:
    """As bytes, each under its name and type, since the format has no type for text."""
    content = safetensors.numpy.save(
        {
            f"{name} {array.dtype.str}": np.ascontiguousarray(array)[..., None].view(np.uint8)
            for name, array in arrays.items()
        }
    )
    return content + xxhash.xxh3_64_digest(content)


def _unpacked(stored: bytes) -> Arrays:
    content = stored[:-CHECKSUM_BYTES]
    if xxhash.xxh3_64_digest(content) != stored[-CHECKSUM_BYTES:]:
        raise ValueError("its checksum is wrong")
    arrays = safetensors.numpy.load(content)
    return {key.split()[0]: array.view(key.split()[1])[..., 0] for key, array in arrays.items()}


def _limit() -> float:
    text = os.environ.get("KINEMETRIC_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text) * 1e9
    raise SetupError(f"KINEMETRIC_CACHE_GB must be a number of gigabytes, not {text!r}")
