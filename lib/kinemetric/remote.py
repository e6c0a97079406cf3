"""Other people's files, pinned by revision and checksum and fetched when first needed."""

import contextlib
import functools
import hashlib
import logging
import os
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from rich.filesize import decimal

from kinemetric.errors import SetupError, UnavailableError
from kinemetric.storage import cache_root, copy_key, write_atomically

log = logging.getLogger(__name__)

ADDRESSES = {
    "hub": "https://huggingface.co/{repository}/resolve/{revision}/{path}",
    "github": "https://raw.githubusercontent.com/{repository}/{revision}/{path}",
    "space": "https://huggingface.co/spaces/{repository}/resolve/{revision}/{path}",
    "dropbox": "https://dl.dropboxusercontent.com/s/{revision}/models.zip",
    "release": "https://github.com/{repository}/releases/download/{revision}/{path}",
    "pytorch": "https://download.pytorch.org/{repository}/{path}",
    "pypi": "https://pypi.org/project/{repository}/{revision}",
}
MIRRORED = ("github", "release", "pytorch", "dropbox")
HUB_KINDS = {"hub": "model", "space": "space"}

named_copies: "dict[RemoteFile, Path]" = {}


def mirror_folder() -> Path | None:
    mirror = os.environ.get("KINEMETRIC_MIRROR")
    return Path(mirror).expanduser() if mirror else None


def vbench_cache() -> Path:
    return Path(os.environ.get("VBENCH_CACHE_DIR") or "~/.cache/vbench").expanduser()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _remembered_sha256(path: Path) -> str:
    """Hashing a gigabyte takes a second, so it is done once for each copy."""
    return _stamped(cache_root() / "verified" / copy_key(path), path)


@functools.cache
def _stamped(stamp: Path, path: Path) -> str:
    with contextlib.suppress(OSError):
        return stamp.read_text()
    found = sha256_of(path)
    with contextlib.suppress(OSError):
        write_atomically(stamp, found)
    return found


@dataclass(frozen=True)
class RemoteFile:
    host: Literal["hub", "space", "github", "release", "pytorch", "dropbox", "pypi"]
    """A `space` is the hub's and a `release` GitHub's. A file from `dropbox` comes in a zip
    archive, and one from `pypi` lies in an installed package."""
    repository: str
    revision: str
    path: str
    sha256: str
    """Empty where none is published. The file is then known by the checksum that it has."""
    size: int
    """0 if it is not known."""
    vbench_folder: str = ""
    """Where VBench keeps it, under its own cache unless it starts with `~`."""
    archive: str = ""
    """The zip archive of a `release` that it comes in."""
    siblings: tuple[str, ...] = ()
    """The files that are unpacked along with it, to download the archive once."""

    @property
    def checksum(self) -> str:
        return self.sha256 or _remembered_sha256(self.fetch())

    @property
    def size_text(self) -> str:
        return decimal(self.size) if self.size else "size unknown"

    @contextlib.contextmanager
    def read_from(self, copy: Path | None) -> Iterator[None]:
        """For a command that names the file's place. Its checksum is verified all the same."""
        if copy and not copy.is_file():
            raise SetupError(f"{copy} is not a file")
        try:
            named_copies.update({self: copy} if copy else {})
            yield
        finally:
            named_copies.pop(self, None)

    @property
    def url(self) -> str:
        return ADDRESSES[self.host].format(
            **vars(self) | {"path": quote(self.archive or self.path)}
        )

    @property
    def destination(self) -> Path:
        """Where a copy is looked for first, and so where a user may put one."""
        return self._mirror / self._relative_path if self._mirror else self._stored

    def find(self) -> Path | None:
        """The local copy, if there is one. Touches no network."""
        folder = vbench_cache() / Path(self.vbench_folder).expanduser()
        theirs = [folder / self.path] if self.vbench_folder else []
        for path in (named_copies.get(self, self.destination), self._stored, *theirs):
            if path.is_file():
                return path
        if self.host == "pypi":
            return Path(str(distribution(self.repository).locate_file(self.path)))
        if self.host in HUB_KINDS:
            from huggingface_hub import try_to_load_from_cache

            found = try_to_load_from_cache(self.repository, self.path, **self._on_hub)
            return Path(found) if isinstance(found, str) else None
        return None

    def fetch(self, terms: str = "") -> Path:
        """The local copy, downloaded if need be, with its checksum verified."""
        path = self.find() or self._download(terms)
        self._verify(path)
        return path

    def adopt(self, copy: Path) -> None:
        """Keep a copy that came with something else. It is verified when it is fetched."""
        write_atomically(self._stored, copy.read_bytes())

    @property
    def _on_hub(self) -> dict[str, Any]:
        return {"revision": self.revision, "repo_type": HUB_KINDS[self.host]}

    @property
    def _zipped(self) -> bool:
        return bool(self.archive) or self.host == "dropbox"

    @property
    def _relative_path(self) -> Path:
        return Path(self.repository.rpartition("/")[2], self.path)

    @property
    def _stored(self) -> Path:
        return cache_root() / "downloads" / self._relative_path

    @property
    def _mirror(self) -> Path | None:
        return mirror_folder() if self.host in MIRRORED else None

    def _download(self, terms: str) -> Path:
        if self._mirror:
            raise self._unavailable("KINEMETRIC_MIRROR does not hold it")
        log.warning("Downloading %s (%s%s)", self._relative_path, self.size_text, terms)
        try:
            if self.host in HUB_KINDS:
                from huggingface_hub import hf_hub_download

                return Path(hf_hub_download(self.repository, self.path, **self._on_hub))
            import pooch

            pooch.get_logger().setLevel(logging.WARNING)
            target = self.destination
            if self._zipped:
                with tempfile.TemporaryDirectory() as folder:
                    inside = "" if self.archive else "models/"
                    archive = zipfile.Path(pooch.retrieve(self.url, None, path=folder), inside)
                    for path in {self.path, *self.siblings}:
                        content = (archive / path).read_bytes()
                        write_atomically(replace(self, path=path).destination, content)
                return target
            return Path(pooch.retrieve(self.url, self.sha256 or None, target.name, target.parent))
        except Exception as error:  # The two clients share no base class for their failures.
            raise self._unavailable(f"the download failed ({type(error).__name__})") from error

    def _verify(self, path: Path) -> None:
        if self.sha256 and (found := _remembered_sha256(path)) != self.sha256:
            raise self._unavailable(
                f"{path.resolve()} has SHA-256 {found}, not {self.sha256}, and should be deleted"
            )

    def _unavailable(self, cause: str) -> UnavailableError:
        unpack = f" and unpack its {self.path}" if self._zipped else ""
        return UnavailableError(
            f"Cannot get {self.path}: {cause}. Download {self.url}{unpack} to {self.destination}",
            needs=f"{self.path} from {self.repository}",
        )
