"""Data sets on the Hugging Face hub, whose files are not known ahead and so cannot be pinned."""

import glob
import logging
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from rich.filesize import decimal

from kinemetric.errors import SetupError, UnavailableError
from kinemetric.storage import cache_root

log = logging.getLogger(__name__)

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")


def datasets_folder() -> Path:
    return cache_root() / "datasets"


def snapshot(
    repository: str,
    what: str,
    choose: Callable[[list[PurePosixPath]], list[PurePosixPath]],
    advice: str,
    kinds: Sequence[str] = ("dataset",),
) -> Path:
    """A folder with the files that `choose` picks. Their size is stated before they come."""
    from huggingface_hub import HfApi, snapshot_download

    causes = []
    for kind in kinds:
        try:
            info: Any = HfApi().repo_info(repository, repo_type=kind, files_metadata=True)
            sizes = {PurePosixPath(each.rfilename): each.size or 0 for each in info.siblings or []}
            if not (chosen := choose(list(sizes))):
                raise SetupError(f"{repository} on the Hugging Face hub holds no {what}")
            size = decimal(sum(sizes[path] for path in chosen))
            log.warning("Fetching %s from %s (%s)", what, repository, size)
            names = [glob.escape(str(path)) for path in chosen]
            return Path(
                snapshot_download(
                    repository, repo_type=kind, revision=info.sha, allow_patterns=names
                )
            )
        except SetupError as error:
            causes.append(str(error))
        except Exception as error:  # The client's failures share no base class.
            causes.append(f"as a {kind}: {type(error).__name__}")
    raise UnavailableError(
        f"Cannot get {what} from {repository} on the Hugging Face hub ({', '.join(causes)}). "
        f"If you have a copy of that repository, {advice}.",
        needs=f"{what} from {repository}",
    )


def unpack(archive: Path, target: Path) -> Path:
    """Renamed into place, so that a killed run leaves no half of a data set."""
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        (unpacked := Path(scratch, "files")).mkdir()
        try:
            if not tarfile.is_tarfile(archive):
                with zipfile.ZipFile(archive) as zipped:
                    zipped.extractall(unpacked)
            else:
                with tarfile.open(archive) as tarred:
                    tarred.extractall(unpacked, filter="data")
        except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error) as error:
            raise SetupError(f"{archive} cannot be unpacked: {error}") from error
        if not target.exists():
            unpacked.rename(target)
    return target
