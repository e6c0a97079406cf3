"""Writing files under upstream's names into a folder that may hold upstream's own."""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from kinemetric.errors import SetupError
from kinemetric.remote import sha256_of
from kinemetric.storage import write_atomically

LEDGER = ".kinemetric-files.json"


class Ledger:
    """Lists what we wrote, so that a later run removes only that, and only if it is unchanged."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[str, str] = {}
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._written = dict(json.loads((folder / LEDGER).read_bytes()))

    def is_ours(self, path: Path) -> bool:
        name = path.relative_to(self._folder).as_posix()
        return name in self._written and sha256_of(path) == self._written[name]

    def check_replaceable(self, patterns: Iterable[str]) -> None:
        for path in (path for pattern in patterns for path in self._folder.glob(pattern)):
            if not self.is_ours(path):
                raise SetupError(
                    f"This run would replace {path}, which Kinemetric did not write. "
                    "Choose another folder, or pass --overwrite."
                )

    def write(self, files: Mapping[str, object]) -> None:
        """As JSON, unless it is text or bytes already."""
        for name, content in files.items():
            text = content if isinstance(content, str | bytes) else json.dumps(content, indent=4)
            data = text.encode() if isinstance(text, str) else text
            write_atomically(self._folder / name, data)
            self._written[name] = hashlib.sha256(data).hexdigest()
        write_atomically(self._folder / LEDGER, json.dumps(self._written))

    def remove(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.exists() and self.is_ours(path):
                path.unlink()

    def remove_all_but(self, names: Iterable[str]) -> None:
        """An earlier run's files would pass for this one's."""
        stale = self._written.keys() - set(names)
        paths = list(self._folder.rglob("*.json")) if stale else []
        self.remove(p for p in paths if p.relative_to(self._folder).as_posix() in stale)
