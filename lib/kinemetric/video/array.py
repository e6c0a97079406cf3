"""A video that is already in memory."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

import numpy as np
import torch
import xxhash
from numpy.typing import NDArray
from PIL import Image

from kinemetric.errors import SetupError, VideoError
from kinemetric.video.clip import Pixels, VideoInfo

Array = NDArray[Any] | torch.Tensor
FRAMES_AT_ONCE = 8


class FrameArray:
    """T x H x W x 3 or T x 3 x H x W, as integers in 0..255 or floats in 0..1."""

    def __init__(self, array: Array) -> None:
        self._array = array

    def __reduce__(self) -> tuple[object, ...]:
        """For a worker. A tensor would take its device and its whole batch along."""
        return FrameArray, (np.stack(list(self._pixels())),)

    def identity(self) -> str:
        digest = xxhash.xxh3_128(repr(tuple(self._channels_last().shape)).encode())
        for frame in self._pixels():
            digest.update(frame.data)
        return digest.hexdigest()

    def probe(self) -> VideoInfo:
        frames, height, width, _ = self._channels_last().shape
        return VideoInfo(frames, min(height, width), max(height, width), None)

    def frames(self, info: VideoInfo, wanted: Container[int]) -> Iterator[tuple[int, Pixels]]:
        return (each for each in enumerate(self._pixels()) if each[0] in wanted)

    def _pixels(self) -> Iterator[Pixels]:
        """Several at a time, since each copy from a GPU waits for it."""
        frames = self._channels_last()
        for start in range(0, len(frames), FRAMES_AT_ONCE):
            yield from _to_pixels(frames[start : start + FRAMES_AT_ONCE])

    def _channels_last(self) -> Array:
        shape = tuple(self._array.shape)
        if len(shape) != 4 or 3 not in (shape[1], shape[3]):
            hint = "; swap its first two axes" if len(shape) == 4 and shape[0] == 3 else ""
            raise VideoError(f"its shape is {shape}, not (T, H, W, 3) or (T, 3, H, W){hint}")
        return self._array if shape[3] == 3 else self._array.swapaxes(1, 2).swapaxes(2, 3)


def are_frames(items: Sequence[object], flat: bool = False) -> bool:
    """Pipelines return a video as a list of Pillow images or of arrays. Masks are `flat`."""
    return bool(items) and all(
        getattr(item, "ndim", 3) in (3, 3 - flat) and hasattr(item, "size") for item in items
    )


def stack_frames(images: Sequence[Any]) -> Array:
    """Single frames (arrays, tensors or Pillow images) as one video."""
    frames: list[Any] = [
        each.convert("RGB") if isinstance(each, Image.Image) else each for each in images
    ]
    try:
        return torch.stack(frames) if torch.is_tensor(frames[0]) else np.stack(frames)
    except (ValueError, RuntimeError, TypeError) as error:
        raise SetupError(f"A list of frames does not make one video: {error}") from error


def _to_pixels(frames: Array) -> Pixels:
    if isinstance(frames, torch.Tensor):
        frames = frames.detach().cpu()
        frames = (frames.float() if frames.is_floating_point() else frames).numpy()
    if frames.dtype != np.uint8:
        top = 1 if frames.dtype.kind == "f" else 255
        if not (frames.min(initial=0) >= 0 and frames.max(initial=0) <= top):
            found = f"some run from {frames.min():g} to {frames.max():g}"
            raise VideoError(f"its {frames.dtype} values are not all within 0..{top}: {found}")
        frames = np.rint(frames.astype(np.float32) * (255 / top))
    return np.require(frames, np.uint8, ["C_CONTIGUOUS", "WRITEABLE"])
