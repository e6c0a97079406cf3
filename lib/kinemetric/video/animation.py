"""Animated WebP and PNG, decoded with Pillow. FFmpeg cannot read the first, and takes a
GIF without timing for one frame."""

import contextlib
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ImageSequence

from kinemetric.errors import VideoError
from kinemetric.video.clip import Pixels, VideoInfo
from kinemetric.video.endings import ends_early
from kinemetric.video.file import hash_file
from kinemetric.video.images import open_image

ANIMATED = re.compile(rb"RIFF.{4}WEBP.*ANIM\x06\0|\x89PNG.*\x08acTL", re.DOTALL)


def is_animation(path: Path) -> bool:
    if (suffix := path.suffix.lower()) not in (".webp", ".png", ".gif"):
        return False
    with contextlib.suppress(VideoError, OSError), open_image(path) as image:
        timed_gif = image.format == "GIF" and "duration" in image.info
        return not timed_gif and getattr(image, "is_animated", False)
    # Taken for a still image, a damaged animation would be passed over and not fail.
    with contextlib.suppress(OSError, ValueError):
        if suffix != ".gif" and path.is_file():
            with path.open("rb") as file:
                return bool(ANIMATED.match(file.read(4096)))
    return False


@dataclass(frozen=True)
class Animation:
    path: Path

    def identity(self) -> str:
        return hash_file(self.path)

    def probe(self) -> VideoInfo:
        with open_image(self.path) as image:
            image.load()  # Reads the first frame's duration.
            short, long = sorted(image.size)
            duration = image.info.get("duration")
            frames, kind = getattr(image, "n_frames", 1), str(image.format).lower()
        if ends_early(self.path, kind, frames):
            raise VideoError(f"it is cut short, after {frames} frames")
        return VideoInfo(frames, short, long, 1000 / duration if duration else None)

    def frames(self, info: VideoInfo, wanted: Container[int]) -> Iterator[tuple[int, Pixels]]:
        with open_image(self.path) as image:
            for index, frame in enumerate(ImageSequence.Iterator(image)):
                if index in wanted:
                    yield index, np.array(frame.convert("RGB"))
