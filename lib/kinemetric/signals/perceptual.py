"""The embeddings of VBench-Long and VBench-I2V, whose frames are resized with antialiasing."""

from collections.abc import Callable
from dataclasses import replace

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
from kinemetric.signals.signal import FrameSignal
from kinemetric.video import resize
from kinemetric.video.clip import Size
from kinemetric.video.frame import Frame, floats

SHORT_SIDE = 256


def _as_floats(frame: Frame, size: Size) -> Tensor:
    return functional.interpolate(frame.view(floats), size[::-1], mode="bicubic", antialias=True)


def cropped_view(frame: Frame, resized: Callable[[Frame, Size], Tensor] = _as_floats) -> Tensor:
    width, height = (SHORT_SIDE * length // min(frame.size) for length in frame.size)
    centre = resize.crop_centre(resized(frame, (width, height)), SIDE)
    return resize.normalise(centre, resize.IMAGENET)


def squashed_view(frame: Frame, resized: Callable[[Frame, Size], Tensor] = _as_floats) -> Tensor:
    return resized(frame, (SIDE, SIDE))


def _dino_and_clip(weights: Weights, device: torch.device) -> Callable[[Tensor], Tensor]:
    """Each part has unit length, so a cosine is the mean of the two networks'."""
    dino, clip = warm(Dino, weights, device), warm(ImageTower, table.CLIP_B32, device)

    def embed(images: Tensor) -> Tensor:
        parts = (
            dino(resize.normalise(images, resize.IMAGENET)),
            clip(resize.normalise(images, resize.CLIP)),
        )
        return torch.cat([functional.normalize(part.float()) for part in parts], dim=1)

    return embed


def _ensemble(signal: FrameSignal, name: str, *others: Weights) -> FrameSignal:
    return replace(signal, name=name, weights=(*signal.weights, *others))


DINOV2_B14 = embedding(Dino, table.DINOV2_B14, cropped_view)
DINOV2_S14 = embedding(Dino, table.DINOV2_S14, cropped_view)
DREAMSIM = _ensemble(
    embedding(DreamSim, table.DREAMSIM_LORA, squashed_view),
    "dreamsim",
    table.DREAMSIM_SETTINGS,
    *BACKBONES,
)
DREAMSIM_PORTABLE = _ensemble(
    embedding(_dino_and_clip, table.DINO_S16, squashed_view), "dino_s16+clip_b32", table.CLIP_B32
)
