"""A folder of numbered images as one video."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import xxhash

from kinemetric.errors import VideoError
from kinemetric.video.clip import Pixels, VideoInfo, check_size
from kinemetric.video.file import hash_file
from kinemetric.video.images import open_image

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"})
NUMBER = re.compile(r"[0-9]+")


@dataclass(frozen=True)
class FrameFolder:
    images: tuple[Path, ...]

    def identity(self) -> str:
        _check_numbering([image.name for image in self.images])
        return xxhash.xxh3_128_hexdigest("".join(map(hash_file, self.images)).encode())

    def probe(self) -> VideoInfo:
        with open_image(self.images[0]) as image:
            short, long = sorted(image.size)
        return VideoInfo(len(self.images), short, long, None)

    def frames(self, info: VideoInfo, wanted: Container[int]) -> Iterator[tuple[int, Pixels]]:
        for index, path in enumerate(self.images):
            if index in wanted:
                yield index, check_size(index, self.read(path), info)

    def read(self, path: Path) -> Pixels:
        # OpenCV would decode a picture of any size, so its header is checked first.
        with open_image(path):
            image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
        if image is None:
            raise VideoError(f"{path.name} is damaged or not an image")
        return np.asarray(image, np.uint8)


def _check_numbering(names: list[str]) -> None:
    """A stray or missing image would change the score unnoticed."""
    patterns = Counter(NUMBER.sub("#", name.lower()) for name in names)
    usual = patterns.most_common(1)[0][0]
    for name in names:
        if NUMBER.sub("#", name.lower()) != usual:
            raise VideoError(f"{name} is not named like the frames beside it ({usual})")
    numbers = np.array([NUMBER.findall(name) for name in names], float)
    steps = np.diff(numbers[:, np.ptp(numbers, axis=0) > 0], axis=0)
    # Frames named by their time differ by a step that is rounded, and so not quite even.
    if steps.shape[1] == 1 and steps.max() > 1.5 * steps.min():
        gap = int(steps.argmax())
        raise VideoError(f"frames are missing between {names[gap]} and {names[gap + 1]}")
