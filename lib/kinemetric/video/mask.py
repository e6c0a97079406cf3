"""Masks of the edited area. Their frames are H x W, and 0 where nothing is edited."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
import xxhash
from PIL import ImageOps

from kinemetric.errors import VideoError
from kinemetric.video.array import Array
from kinemetric.video.clip import Clip, Pixels, VideoInfo
from kinemetric.video.folder import FrameFolder
from kinemetric.video.images import open_image

# A mask video that never gets this bright holds labels, such as 0 and 1, and so is lossless.
LEAST_WHITE = 64


@dataclass(frozen=True)
class MaskImages(FrameFolder):
    def identity(self) -> str:
        return f"mask {super().identity()}"

    def read(self, path: Path) -> Pixels:
        with open_image(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            stored = np.array(image)
            if image.mode != "P" and stored.ndim == 2:
                return np.asarray(np.ceil(stored.clip(0, 255)), np.uint8)
            colours = np.array(image.convert("RGBA"))
        levels = _brightest(colours) * (colours[..., 3] > 0)
        if levels.min() == levels.max() and (stored != stored[0, 0]).any():
            raise VideoError(
                f"{path.name} marks its area only by transparency or by like colours, which could "
                "mean either side. Save the edited area as white on black"
            )
        return levels


@dataclass(frozen=True)
class MaskVideo:
    """Compression leaves faint values around a mask, so it is cut at half its brightness."""

    clip: Clip

    def identity(self) -> str:
        return f"mask {self.clip.identity()}"

    def probe(self) -> VideoInfo:
        return self.clip.probe()

    def frames(self, info: VideoInfo, wanted: Container[int]) -> Iterator[tuple[int, Pixels]]:
        peaks = (int(frame.max()) for _, frame in self.clip.frames(info, range(info.frames)))
        white = next((peak for peak in peaks if peak >= LEAST_WHITE), 0)
        for index, frame in self.clip.frames(info, wanted):
            yield index, (_brightest(frame) > white // 2) * np.uint8(255)


class MaskArray:
    """T x H x W or H x W, with or without channels. Floats are cut at one half."""

    def __init__(self, array: Array) -> None:
        self._array = array

    def identity(self) -> str:
        digest = xxhash.xxh3_128(repr(info := self.probe()).encode())
        for _, frame in self.frames(info, range(info.frames)):
            digest.update(repr(frame.shape).encode() + frame.tobytes())
        return f"mask {digest.hexdigest()}"

    def probe(self) -> VideoInfo:
        frames, *sides, _ = self._channels_last().shape
        return VideoInfo(frames, min(sides), max(sides), None)

    def frames(self, info: VideoInfo, wanted: Container[int]) -> Iterator[tuple[int, Pixels]]:
        for index, frame in enumerate(self._channels_last()):
            if index in wanted:
                if isinstance(frame, torch.Tensor):
                    frame = (frame > 0.5 if frame.is_floating_point() else frame).numpy(force=True)
                levels = frame.max(axis=-1) if frame.shape[-1] > 1 else frame[..., 0]
                if levels.dtype.kind in "fb":
                    levels = (levels if levels.dtype == bool else levels > 0.5) * np.uint8(255)
                yield (
                    index,
                    np.ascontiguousarray(
                        levels if levels.dtype == np.uint8 else levels.clip(0, 255), np.uint8
                    ),
                )

    def _channels_last(self) -> Array:
        array = self._array
        if array.ndim in (2, 3) and array.shape[-1] not in (1, 3):
            array = array[..., None]
        array = array[None] if array.ndim == 3 else array
        if array.ndim != 4 or not {array.shape[1], array.shape[3]} & {1, 3}:
            raise VideoError(f"its shape is {tuple(self._array.shape)}, not (T, H, W) or (H, W)")
        return array if array.shape[3] in (1, 3) else array.swapaxes(1, 2).swapaxes(2, 3)


def _brightest(colours: Pixels) -> Pixels:
    red, green, blue = cv2.split(colours)[:3]
    return np.asarray(np.maximum(np.maximum(red, green), blue), np.uint8)
