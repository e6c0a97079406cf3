"""Other people's files, pinned by revision and checksum and fetched when first needed."""

import contextlib
import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from rich.filesize import decimal

from kinemetric.errors import UnavailableError
from kinemetric.storage import cache_root, write_atomically

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RemoteFile:
    host: Literal["hub", "github"]
    repository: str
    revision: str
    path: str
    sha256: str
    size: int

    @property
    def url(self) -> str:
        path = quote(self.path)
        if self.host == "hub":
            return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{path}"
        return f"https://raw.githubusercontent.com/{self.repository}/{self.revision}/{path}"

    @property
    def destination(self) -> Path:
        """Where a copy is looked for first, and so where a user may put one."""
        return (self._mirror or cache_root() / "downloads") / self._relative_path

    def find(self) -> Path | None:
        """The local copy, if there is one. Touches no network."""
        if self.destination.is_file():
            return self.destination
        if self.host == "hub":
            from huggingface_hub import try_to_load_from_cache

            found = try_to_load_from_cache(self.repository, self.path, revision=self.revision)
            return Path(found) if isinstance(found, str) else None
        return None

    def fetch(self) -> Path:
        """The local copy, downloaded if need be, with its checksum verified."""
        path = self.find() or self._download()
        self._verify(path)
        return path

    @property
    def _relative_path(self) -> Path:
        return Path(self.repository.partition("/")[2], self.path)

    @property
    def _mirror(self) -> Path | None:
        mirror = os.environ.get("KINEMETRIC_MIRROR")
        return Path(mirror).expanduser() if mirror and self.host == "github" else None

    def _download(self) -> Path:
        if self._mirror:
            raise self._unavailable("KINEMETRIC_MIRROR does not hold it")
        log.warning("Downloading %s (%s)", self._relative_path, decimal(self.size))
        try:
            if self.host == "hub":
                from huggingface_hub import hf_hub_download

                return Path(hf_hub_download(self.repository, self.path, revision=self.revision))
            import pooch

            pooch.get_logger().setLevel(logging.WARNING)
            target = self.destination
            return Path(pooch.retrieve(self.url, self.sha256, target.name, target.parent))
        except Exception as error:  # The two clients share no base class for their failures.
            raise self._unavailable(f"the download failed ({type(error).__name__})") from error

    def _verify(self, path: Path) -> None:
        # Hashing a gigabyte takes a second, so remember which copy has passed.
        status = path.stat()
        copy = repr((str(path.resolve()), status.st_size, status.st_mtime_ns, self.sha256))
        stamp = cache_root() / "verified" / hashlib.sha256(copy.encode()).hexdigest()
        if stamp.exists():
            return
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != self.sha256:
            raise self._unavailable(
                f"{path.resolve()} has SHA-256 {found}, not {self.sha256}, and should be deleted"
            )
        with contextlib.suppress(OSError):
            write_atomically(stamp, b"")

    def _unavailable(self, cause: str) -> UnavailableError:
        return UnavailableError(
            f"Cannot get {self.path}: {cause}. Download {self.url} to {self.destination}",
            needs=f"{self.path} from {self.repository}",
        )
