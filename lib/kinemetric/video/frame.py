"""One decoded frame, and the forms of it that signals share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
import xxhash
from torch import Tensor

from kinemetric.video.clip import Pixels, Scaler, Size
from kinemetric.video.resize import pillow_resize

Form = TypeVar("Form")


class Frame:
    def __init__(self, pixels: Pixels, device: torch.device, scaler: Scaler | None = None) -> None:
        self.pixels = pixels
        self.device = device
        self._scaler = scaler
        self._views: dict[Callable[[Frame], Any], Any] = {}

    @property
    def size(self) -> Size:
        height, width = self.pixels.shape[:2]
        return width, height

    def view(self, make: Callable[["Frame"], Form]) -> Form:
        """`make(self)`, computed once however many signals ask."""
        if make not in self._views:
            self._views[make] = make(self)
        form: Form = self._views[make]
        return form

    def squashed(self, size: Size) -> Pixels:
        """Bilinear, as in VBench: by FFmpeg for a video, and by Pillow for GIFs and images."""
        return self._scaler(size) if self._scaler else pillow_resize(self.pixels, size, "bilinear")

    def fitted(self, fit: "Fit | None") -> "Frame":
        if fit is None or (self.size == fit.size and self.pixels.ndim == 3):
            return self
        return self.view(fit)


@dataclass(frozen=True)
class Fit:
    """Brings frames to a common size. A mask comes out as 1 where it is edited, and else 0."""

    size: Size
    kernel: str = "bicubic"
    threshold: int = 0

    def __call__(self, frame: Frame) -> Frame:
        image = frame.pixels
        if image.ndim == 2:
            image = (image > self.threshold).view(np.uint8)
        kernel = "nearest" if image.ndim == 2 else self.kernel
        return Frame(pillow_resize(image, self.size, kernel), frame.device)


def pixels(frame: Frame) -> Pixels:
    return frame.pixels


def digest(frame: Frame) -> bytes:
    return xxhash.xxh3_128_digest(frame.pixels.data)


def to_device(image: Pixels, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(image)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def floats(frame: Frame) -> Tensor:
    """1 x 3 x H x W in 0..255, on the device. Only the bytes cross to it."""
    return to_device(frame.pixels, frame.device)[None].permute(0, 3, 1, 2).float()
