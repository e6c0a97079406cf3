"""Animated WebP and PNG, decoded with Pillow. FFmpeg cannot read the first, and takes a
GIF without timing for one frame."""

import contextlib
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from kinemetric.video.clip import Pixels, VideoInfo
from kinemetric.video.file import hash_file


def is_animation(path: Path) -> bool:
    if path.suffix.lower() in (".webp", ".png", ".gif"):
        # A file that does not open counts as a still image, and fails when it is read as one.
        with contextlib.suppress(OSError, Image.DecompressionBombError), Image.open(path) as image:
            timed_gif = image.format == "GIF" and "duration" in image.info
            return not timed_gif and getattr(image, "is_animated", False)
    return False


@dataclass(frozen=True)
class Animation:
    path: Path

    def identity(self) -> str:
        return hash_file(self.path)

    def probe(self) -> VideoInfo:
        with Image.open(self.path) as image:
            image.load()  # Reads the first frame's duration.
            short, long = sorted(image.size)
            duration = image.info.get("duration")
            frames = getattr(image, "n_frames", 1)
            return VideoInfo(frames, short, long, 1000 / duration if duration else None)

    def frames(self, info: VideoInfo, wanted: Container[int]) -> Iterator[tuple[int, Pixels]]:
        with Image.open(self.path) as image:
            for index, frame in enumerate(ImageSequence.Iterator(image)):
                if index in wanted:
                    yield index, np.array(frame.convert("RGB"))
