"""Finding videos in folders, and naming models after them."""

import logging
import mimetypes
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from natsort import natsorted

from kinemetric.errors import SetupError
from kinemetric.video.animation import Animation, is_animation
from kinemetric.video.clip import Clip
from kinemetric.video.file import VIDEO_SUFFIXES, VideoFile
from kinemetric.video.folder import IMAGE_SUFFIXES, FrameFolder

log = logging.getLogger(__name__)

RAW_STREAMS = frozenset({".h264", ".264", ".h265", ".265", ".hevc", ".ivf", ".obu", ".yuv"})


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are kept, since their names are the ones that the user knows."""
    return _as_stored(Path(os.path.abspath(Path(path).expanduser())))  # noqa: PTH100


def _as_stored(path: Path) -> Path:
    """Files from macOS spell an accent as two characters, and a keyboard types it as one."""
    if str(path).isascii() or os.path.lexists(path) or path == path.parent:
        return path
    folder = _as_stored(path.parent)
    forms = (folder / normalize(form, path.name) for form in ("NFC", "NFD"))
    return next(filter(os.path.lexists, forms), folder / path.name)


def list_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its video files and its still images, less hidden files such as macOS's `._` twins."""
    videos, images = [], []
    for path in natsorted(folder.iterdir(), key=lambda path: path.name):
        if _is_hidden(path.name) or path.is_dir():
            continue
        if path.suffix.lower() in VIDEO_SUFFIXES or is_animation(path):
            videos.append(path)
        elif path.suffix.lower() in IMAGE_SUFFIXES:
            images.append(path)
    return videos, images


def open_clip(path: Path) -> Clip:
    # Unlike `Path.is_dir`, this takes a name that no file can have, which then fails alone.
    if os.path.isdir(path) and (images := list_folder(path)[1]):  # noqa: PTH112
        return FrameFolder(tuple(images))
    return Animation(path) if is_animation(path) else VideoFile(path)


def find_videos(path: Path) -> dict[Path, Clip]:
    """The videos under a path: its video files or, if it has none, its folders of frames."""
    if not path.exists():
        raise SetupError(f"{path} does not exist")
    if not path.is_dir():
        return {path: open_clip(path)}
    files: dict[Path, Clip] = {}
    frame_folders: dict[Path, Clip] = {}
    others: list[Path] = []
    seen = set()
    for root, children, names in os.walk(path, followlinks=True, onerror=_refuse):
        folder = Path(root)
        if folder.resolve() in seen:
            children.clear()
            continue
        seen.add(folder.resolve())
        children[:] = natsorted(name for name in children if not _is_hidden(name))
        videos, images = list_folder(folder)
        files |= {video: open_clip(video) for video in videos}
        if images:
            frame_folders[folder] = FrameFolder(tuple(images))
        others += [folder / name for name in names if _is_passed_over(name)]
        # Among animations, a file with one frame or none is more likely a video than a poster.
        suffixes = {video.suffix for video in videos}
        others += [image for image in images if image.suffix in suffixes]
    inner = {folder: clip for folder, clip in frame_folders.items() if folder != path}
    found = files or inner or frame_folders
    # Images beside video files are posters and the like. Elsewhere they may have been meant.
    expected = {*found, *(file.parent for file in files)}
    if others := others + [folder for folder in frame_folders if folder not in expected]:
        log.warning(
            "Not scored: %d (hidden files, other formats, images or folders of them), such as %s",
            len(others),
            others[0],
        )
    if not found:
        raise SetupError(f"{path} holds no video files and no folders of frames")
    return found


def _is_hidden(name: str) -> bool:
    """Videos are named after prompts, and a prompt may start with an ellipsis."""
    return name.startswith((".", "__MACOSX")) and not name.startswith("..")


def _is_passed_over(name: str) -> bool:
    """Whether a file that is not read looks like a video."""
    if name.startswith("._"):
        return False
    if (suffix := Path(name).suffix.lower()) in VIDEO_SUFFIXES:
        return _is_hidden(name)
    return suffix in RAW_STREAMS or (mimetypes.guess_type(name)[0] or "").startswith("video/")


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
