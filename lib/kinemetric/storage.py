"""Where Kinemetric keeps its files, and how it writes them."""

import functools
import hashlib
import os
import tempfile
import uuid
from pathlib import Path

import platformdirs

from kinemetric.errors import SetupError


def cache_root() -> Path:
    chosen = os.environ.get("KINEMETRIC_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("kinemetric")


def copy_key(path: Path) -> str:
    """Names this copy of a file without reading it: by its place, size and time of change."""
    status = path.stat()
    copy = repr((str(path.resolve()), status.st_size, status.st_mtime_ns))
    return hashlib.sha256(copy.encode()).hexdigest()


@functools.cache
def lib_digest() -> str:
    """Changes with any edit of the lib, which its version does not."""
    root = Path(__file__).parent
    files = sorted(path for path in root.rglob("*") if path.suffix in (".py", ".csv"))
    sources = (path.read_bytes() for path in files if path.parent != root / "published")
    return hashlib.sha256(b"".join(sources)).hexdigest()


def check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SetupError(f"Cannot write to {folder}: {error.strerror}") from error


def write_atomically(path: Path, content: bytes | str) -> None:
    """Leave either the old file or the whole new one, whenever the process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
