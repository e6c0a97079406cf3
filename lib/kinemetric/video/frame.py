"""One decoded frame, and the forms of it that signals share."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
import xxhash
from torch import Tensor

from kinemetric.video.clip import Pixels

Form = TypeVar("Form")


class Frame:
    def __init__(self, pixels: Pixels, device: torch.device) -> None:
        self.pixels = pixels
        self.device = device
        self._views: dict[Callable[[Frame], Any], Any] = {}

    def view(self, make: Callable[["Frame"], Form]) -> Form:
        """`make(self)`, computed once however many signals ask."""
        if make not in self._views:
            self._views[make] = make(self)
        form: Form = self._views[make]
        return form


def pixels(frame: Frame) -> Pixels:
    return frame.pixels


def digest(frame: Frame) -> bytes:
    return xxhash.xxh3_128_digest(frame.pixels.data)


def floats(frame: Frame) -> Tensor:
    """1 x 3 x H x W in 0..255, on the device. Only the bytes cross to it."""
    tensor = torch.from_numpy(frame.pixels)
    if frame.device.type == "cuda":
        tensor = tensor.pin_memory().to(frame.device, non_blocking=True)
    return tensor.to(frame.device)[None].permute(0, 3, 1, 2).float()
