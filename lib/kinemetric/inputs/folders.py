"""Finding videos in folders, and naming models after them."""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from natsort import natsorted

from kinemetric.errors import SetupError
from kinemetric.video.clip import Clip
from kinemetric.video.file import VIDEO_SUFFIXES, VideoFile
from kinemetric.video.folder import IMAGE_SUFFIXES, FrameFolder

log = logging.getLogger(__name__)


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are kept, since their names are the ones that the user knows."""
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


def files_in(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """Hidden files are left out, among them the `._` twins that macOS writes."""
    found = [p for p in folder.iterdir() if p.suffix.lower() in suffixes and p.name[0] != "."]
    return natsorted((p for p in found if not p.is_dir()), key=lambda p: p.name)


def open_clip(path: Path) -> Clip:
    images = files_in(path, IMAGE_SUFFIXES) if path.is_dir() else None
    return FrameFolder(tuple(images)) if images else VideoFile(path)


def find_videos(path: Path) -> list[Path]:
    """The videos under a path: its video files or, if it has none, its folders of frames."""
    if not path.exists():
        raise SetupError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    files, frame_folders, seen = [], [], set()
    for root, children, _ in os.walk(path, followlinks=True, onerror=_refuse):
        folder = Path(root)
        if folder.resolve() in seen:
            children.clear()
            continue
        seen.add(folder.resolve())
        children[:] = natsorted(name for name in children if not name.startswith((".", "__MACOSX")))
        files += files_in(folder, VIDEO_SUFFIXES)
        if files_in(folder, IMAGE_SUFFIXES):
            frame_folders.append(folder)
    inner = [folder for folder in frame_folders if folder != path]
    if files and inner:
        log.warning(
            "%s holds video files, so its %d folders of images, such as %s, are not scored",
            path,
            len(inner),
            inner[0].relative_to(path),
        )
    if not (found := files or inner or frame_folders):
        raise SetupError(f"{path} holds no video files and no folders of frames")
    return found


def model_names(folders: Iterable[Path]) -> dict[Path, str]:
    """Each folder's name, with as many parents as tell it from the others."""
    depths = dict.fromkeys(folders, 1)
    while True:
        names = {
            folder: Path(*folder.parts[-depth:]).as_posix() for folder, depth in depths.items()
        }
        uses = Counter(names.values())
        if len(uses) == len(names):
            return names
        for folder, name in names.items():
            depths[folder] += uses[name] > 1


def _refuse(error: OSError) -> None:
    raise SetupError(f"{error.filename} cannot be read: {error.strerror}")
