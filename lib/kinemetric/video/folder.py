"""A folder of numbered images as one video."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import xxhash

from kinemetric.errors import VideoError
from kinemetric.video.clip import Pixels, VideoInfo, check_size
from kinemetric.video.file import hash_file

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"})


@dataclass(frozen=True)
class FrameFolder:
    images: tuple[Path, ...]

    def identity(self) -> str:
        return xxhash.xxh3_128_hexdigest("".join(map(hash_file, self.images)).encode())

    def probe(self) -> VideoInfo:
        short, long = sorted(_read_image(self.images[0]).shape[:2])
        return VideoInfo(len(self.images), short, long, None)

    def frames(self, info: VideoInfo, wanted: Container[int]) -> Iterator[tuple[int, Pixels]]:
        for index, path in enumerate(self.images):
            if index in wanted:
                yield index, check_size(index, _read_image(path), info)


def _read_image(path: Path) -> Pixels:
    data = np.fromfile(path, np.uint8)
    images = cv2.imdecodemulti(data, cv2.IMREAD_COLOR_RGB, range=(0, 2))[1] if data.size else ()
    if not images:
        raise VideoError(f"{path.name} is damaged or not an image")
    if len(images) > 1:
        raise VideoError(f"{path.name} is an animation, not one frame; convert it to a video file")
    return np.asarray(images[0], np.uint8)
