"""What the engine needs of a video, whatever holds it."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from kinemetric.errors import VideoError

MAX_FRAMES = 250_000
MAX_SIDE = 8192
# Photographs, such as VBench-I2V's, are larger than any video.
MAX_PICTURE_SIDE = 2 * MAX_SIDE
# DINO sees the whole frame, so its token count grows with this ratio.
MAX_ASPECT_RATIO = 16

Pixels = NDArray[np.uint8]
"""One frame: H x W x 3, RGB. A mask's is H x W."""
Size = tuple[int, int]
"""Width and height."""
Scaler = Callable[[Size], Pixels]
"""A frame at any size, made from the planes that the decoder gave."""
Role = Literal["video", "source", "mask", "reference", "image"]
"""The video that is scored, or one of the inputs that it is measured against."""


@dataclass(frozen=True)
class VideoInfo:
    frames: int
    short_side: int
    long_side: int
    fps: float | None
    """None for frame folders and arrays, which have no timing of their own."""
    portrait: bool | None = None
    """Only a decoded frame shows its rotation, so this is looked up only where it is needed."""

    def __post_init__(self) -> None:
        if min(self.frames, self.short_side) < 1:
            raise VideoError("it holds no frames")
        if self.frames > MAX_FRAMES:
            raise VideoError(f"it has more than {MAX_FRAMES:,} frames, the limit")
        most = MAX_PICTURE_SIDE if self.frames == 1 else MAX_SIDE
        if self.long_side > min(most, MAX_ASPECT_RATIO * self.short_side):
            raise VideoError(
                f"its frames measure {self.long_side} by {self.short_side}; the limits are "
                f"{most} pixels a side and an aspect ratio of {MAX_ASPECT_RATIO}"
            )

    @property
    def size(self) -> Size:
        assert self.portrait is not None
        sides = (self.short_side, self.long_side)
        return sides if self.portrait else sides[::-1]


class Clip(Protocol):
    """Each method raises `VideoError` or `OSError` if the video cannot be read."""

    def identity(self) -> str:
        """A hash of the content, which the name does not enter."""

    def probe(self) -> VideoInfo: ...

    def frames(self, info: VideoInfo, wanted: Container[int]) -> Iterator[tuple[int, Pixels]]:
        """The wanted frames in order, each with its index."""


def oriented(clip: Clip, info: VideoInfo) -> VideoInfo:
    height, width = next(clip.frames(info, {0}))[1].shape[:2]
    return replace(info, portrait=height > width)


def check_size(index: int, pixels: Pixels, info: VideoInfo) -> Pixels:
    if sorted(pixels.shape[:2]) != [info.short_side, info.long_side]:
        raise VideoError(f"the frame size changes at frame {index}")
    return pixels
