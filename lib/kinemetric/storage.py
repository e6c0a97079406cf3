"""Where Kinemetric keeps its files, and how it writes them."""

import contextlib
import functools
import hashlib
import os
import tempfile
import uuid
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from kinemetric.errors import SetupError

LEAST_ROOM = 256_000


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
    """By writing, since free space says nothing of a quota."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(LEAST_ROOM))
    except OSError as error:
        raise SetupError(f"Cannot write to {folder}: {error.strerror}") from error


def write_atomically(path: Path, content: bytes | str) -> None:
    """Leave either the old file or the whole new one, whenever the process dies."""
    write_together({path: content})


def write_together(files: Mapping[Path, bytes | str]) -> None:
    """None is replaced until all are written, so a full disk leaves no mixture of two runs."""
    partials = {path: path.with_name(f".{uuid.uuid4().hex}.part") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = content.encode(errors="backslashreplace")
            partials[path].write_bytes(content)
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for partial in partials.values():
            with contextlib.suppress(OSError):
                partial.unlink()
