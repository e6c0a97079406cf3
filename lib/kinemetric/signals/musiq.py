"""MUSIQ's score of a frame, from 0 to 100, after one of VBench's four resizes."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.errors import SetupError
from kinemetric.networks import weights as table
from kinemetric.networks.musiq import Musiq
from kinemetric.networks.warm import warm
from kinemetric.signals.pixels import QUALITY_LONG_SIDE as SIDE
from kinemetric.signals.signal import FrameSignal, Measure
from kinemetric.video import resize
from kinemetric.video.frame import Frame, floats

# By whether the device is a CPU.
BATCH_PIXELS = {False: 2**24, True: 2**18}


def _centre(images: Tensor) -> Tensor:
    if min(images.shape[-2:]) <= SIDE:
        return images
    small = resize.limit_short_side(images, SIDE)
    # A side that was rounded down gets a black line.
    down, across = (max(0, SIDE - length) for length in small.shape[-2:])
    return resize.crop_centre(functional.pad(small, (0, across, 0, down)), SIDE)


MODES: dict[str, Callable[[Tensor], Tensor]] = {
    "longer": lambda images: resize.limit_long_side(images, SIDE),
    "shorter": lambda images: resize.limit_short_side(images, SIDE),
    "shorter_centercrop": _centre,
    "None": Tensor.byte,  # Whole frames wait for their batch in a quarter of the memory.
}


def _load(device: torch.device) -> Measure:
    network = warm(Musiq, table.MUSIQ, device)

    def measure(batch: list[tuple[Tensor, ...]]) -> Tensor:
        images = [image for (image,) in batch]
        step = max(1, BATCH_PIXELS[images[0].is_cpu] // images[0][0, 0].numel())
        parts = (torch.cat(images[i : i + step]) for i in range(0, len(images), step))
        return torch.cat([network(2 * (part / 255) - 1) for part in parts])

    return measure


@functools.cache
def musiq(mode: str) -> FrameSignal:
    if mode not in MODES:
        raise SetupError(f"{mode!r} is not a way to resize for MUSIQ. Use {', '.join(MODES)}.")

    def view(frame: Frame) -> Tensor:
        return MODES[mode](frame.view(floats))

    name = f"{table.MUSIQ.name}({mode})"
    return FrameSignal(name=name, weights=(table.MUSIQ,), view=view, load=_load, batched=True)
