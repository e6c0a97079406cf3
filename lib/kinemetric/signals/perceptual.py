"""The embeddings of VBench-Long and VBench-I2V, whose frames are resized with antialiasing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks import weights as table
from kinemetric.networks.clip import ImageTower
from kinemetric.networks.dino import Dino
from kinemetric.networks.dreamsim import BACKBONES, DreamSim
from kinemetric.networks.warm import warm
from kinemetric.networks.weights import Weights
from kinemetric.signals.embeddings import SIDE, embedding
from kinemetric.signals.signal import FrameSignal, Measure
from kinemetric.video import resize
from kinemetric.video.clip import Size
from kinemetric.video.frame import Frame, floats

SHORT_SIDE = 256

Ensemble = Callable[[Tensor, Tensor], Tensor]


def _as_floats(frame: Frame, size: Size) -> Tensor:
    return functional.interpolate(frame.view(floats), size[::-1], mode="bicubic", antialias=True)


def _by_pillow(frame: Frame, size: Size) -> Tensor:
    return floats(Frame(resize.pillow_resize(frame.pixels, size), frame.device))


def cropped_view(frame: Frame, resized: Callable[[Frame, Size], Tensor] = _as_floats) -> Tensor:
    width, height = (SHORT_SIDE * length // min(frame.size) for length in frame.size)
    centre = resize.crop_centre(resized(frame, (width, height)), SIDE)
    return resize.normalise(centre, resize.IMAGENET)


def squashed_view(frame: Frame, resized: Callable[[Frame, Size], Tensor] = _as_floats) -> Tensor:
    return resized(frame, (SIDE, SIDE))


def of_image(signal: FrameSignal) -> FrameSignal:
    """An input image is resized by Pillow, in 8 bits, and then read like a frame."""
    view = partial(signal.view, resized=_by_pillow)  # type: ignore[call-arg]
    return replace(signal, name=f"{signal.name}(pillow)", view=view)


def _dino_and_clip(weights: Weights, device: torch.device) -> Ensemble:
    """Each part has unit length, so a cosine is the mean of the two networks'."""
    dino, clip = warm(Dino, weights, device), warm(ImageTower, table.CLIP_B32, device)
    return lambda for_dino, for_clip: torch.cat(
        [functional.normalize(part.float()) for part in (dino(for_dino), clip(for_clip))], dim=1
    )


def _ensemble(
    name: str, build: Callable[[Weights, torch.device], Ensemble], *weights: Weights
) -> FrameSignal:
    def load(device: torch.device) -> Measure:
        network = warm(build, weights[0], device)

        def measure(batch: list[tuple[Tensor, ...]]) -> Tensor:
            images = torch.cat([image for (image,) in batch])
            return network(*(resize.normalise(images, by) for by in (resize.IMAGENET, resize.CLIP)))

        return measure

    return FrameSignal(
        name=name, weights=weights, view=squashed_view, load=load, batched=True, mixed="fp16"
    )


DINO_B16 = embedding(Dino, table.DINO_B16, cropped_view)
DINO_S16 = embedding(Dino, table.DINO_S16, cropped_view)
DINOV2_B14 = embedding(Dino, table.DINOV2_B14, cropped_view)
DINOV2_S14 = embedding(Dino, table.DINOV2_S14, cropped_view)
DREAMSIM = _ensemble("dreamsim", DreamSim, table.DREAMSIM_LORA, table.DREAMSIM_SETTINGS, *BACKBONES)
DREAMSIM_PORTABLE = _ensemble("dino_s16+clip_b32", _dino_and_clip, table.DINO_S16, table.CLIP_B32)
