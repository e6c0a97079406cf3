"""Every reply that a judge has given, by the hash of its request. Nothing here is evicted."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import platformdirs
from filelock import BaseFileLock, FileLock

from kinemetric.judge.forms import UnusableError
from kinemetric.storage import cache_root, write_atomically

FORMAT_VERSION = 1

Completion = dict[str, Any]
"""As the endpoint sent it."""


def replies_folder() -> Path:
    """By default not in the user's cache folder, which systems and people clear at will."""
    moved = os.environ.get("KINEMETRIC_CACHE")
    return (cache_root() if moved else platformdirs.user_data_path("kinemetric")) / "replies"


class Entry:
    """The replies to one request. Two servers may give one name to different models."""

    def __init__(self, address: str, request: object) -> None:
        text = json.dumps([address, request], sort_keys=True)
        self.name = hashlib.sha256(text.encode()).hexdigest()
        self._path = replies_folder() / self.name[:2] / f"{self.name[2:]}.json"

    def read(self) -> list[Completion]:
        """The oldest first."""
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["format_version"] != FORMAT_VERSION:
                raise UnusableError(f"{self._path} is of a later format; upgrade Kinemetric")
            return list(stored["replies"])
        except FileNotFoundError:
            return []
        except (ValueError, KeyError, TypeError) as error:
            raise UnusableError(f"{self._path} is damaged; delete it to ask again") from error

    def write(self, replies: list[Completion]) -> None:
        content = {"format_version": FORMAT_VERSION, "replies": replies}
        write_atomically(self._path, json.dumps(content))

    def locked(self) -> BaseFileLock:
        """Held while the request is out, so that no other thread or run pays for it too."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self._path.with_suffix(".lock"))
