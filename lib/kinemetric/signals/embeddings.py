"""Per-frame DINO and CLIP embeddings, and the heads that read them."""

from collections.abc import Callable

import torch
from torch import Tensor

from kinemetric.networks import weights as table
from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.clip import ImageTower, TextTower
from kinemetric.networks.dino import Dino
from kinemetric.networks.weights import Weights
from kinemetric.signals.signal import Constant, FrameSignal, Measure
from kinemetric.video import resize
from kinemetric.video.frame import Frame, floats

SIDE = 224


def dino_view(frame: Frame) -> Tensor:
    image = resize.resize_short_side(frame.view(floats), SIDE, "bilinear")
    return resize.normalise(image, resize.IMAGENET)


def clip_view(frame: Frame) -> Tensor:
    image = resize.resize_short_side(frame.view(floats), SIDE, "bicubic")
    return resize.normalise(resize.crop_centre(image, SIDE), resize.CLIP)


def embedding(
    build: Callable[[Weights, torch.device], Callable[[Tensor], Tensor]],
    weights: Weights,
    view: Callable[[Frame], Tensor],
) -> FrameSignal:
    def load(device: torch.device) -> Measure:
        network = build(weights, device)
        return lambda batch: network(torch.cat([image for (image,) in batch]))

    name = f"{weights.name}({view.__name__})"
    return FrameSignal(name=name, weights=(weights,), view=view, load=load, batched=True)


def text_pairs(weights: Weights, *pairs: tuple[str, str]) -> Constant:
    """P x 2 x D CLIP embeddings."""

    def compute(device: torch.device) -> Tensor:
        tower = TextTower(weights, device)
        return torch.stack([torch.stack([tower(text) for text in pair]) for pair in pairs])

    return Constant(name=f"{weights.name}{pairs!r}", weights=(weights,), compute=compute)


def linear_head(weights: Weights) -> Constant:
    """D weights and then the bias."""

    def compute(device: torch.device) -> Tensor:
        with Checkpoint(weights, device) as checkpoint:
            return torch.cat([checkpoint.take("weight")[0], checkpoint.take("bias")])

    return Constant(name=weights.name, weights=(weights,), compute=compute)


DINO_B16 = embedding(Dino, table.DINO_B16, dino_view)
DINO_S16 = embedding(Dino, table.DINO_S16, dino_view)
CLIP_B32 = embedding(ImageTower, table.CLIP_B32, clip_view)
CLIP_L14 = embedding(ImageTower, table.CLIP_L14, clip_view)
