"""Per-frame DINO and CLIP embeddings, and the heads that read them."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor

from kinemetric.networks import weights as table
from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.clip import ImageTower, TextTower
from kinemetric.networks.dino import Dino
from kinemetric.networks.warm import warm
from kinemetric.networks.weights import Weights
from kinemetric.signals.signal import Constant, FrameSignal, Measure
from kinemetric.video import resize
from kinemetric.video.clip import Pixels
from kinemetric.video.frame import Frame, floats, pixels

SIDE = 224


def dino_view(frame: Frame) -> Tensor:
    image = resize.resize_short_side(frame.view(floats), SIDE, "bilinear")
    return resize.normalise(image, resize.IMAGENET)


def clip_view(frame: Frame) -> Tensor:
    image = resize.resize_short_side(frame.view(floats), SIDE, "bicubic")
    return resize.normalise(resize.crop_centre(image, SIDE), resize.CLIP)


def clip_score_view(frame: Frame) -> Tensor:
    """CLIPScore's preprocessing: unlike VBench's usual one, it is antialiased and in 8 bits."""
    return _pillow_crop(frame, math.floor)


def clip_pillow_view(frame: Frame) -> Tensor:
    return _pillow_crop(frame, round)


def _pillow_crop(frame: Frame, whole: Callable[[float], int]) -> Tensor:
    height, width = frame.pixels.shape[:2]
    short = min(height, width)
    small = resize.pillow_resize(frame.pixels, (SIDE * width // short, SIDE * height // short))
    top, left = (whole((length - SIDE) / 2) for length in small.shape[:2])
    centre = Frame(small[top : top + SIDE, left : left + SIDE], frame.device)
    return resize.normalise(floats(centre), resize.CLIP)


def embedding(
    build: Callable[[Weights, torch.device], Callable[[Tensor], Tensor]],
    weights: Weights,
    view: Callable[[Frame], Tensor],
) -> FrameSignal:
    def load(device: torch.device) -> Measure:
        network = warm(build, weights, device)
        return lambda batch: network(torch.cat([image for (image,) in batch]))

    name = f"{weights.name}({view.__name__})"
    return FrameSignal(
        name=name, weights=(weights,), view=view, load=load, batched=True, mixed="fp16"
    )


def masked_embedding(weights: Weights) -> FrameSignal:
    """Reads a video and its mask, and blacks out what is not edited."""

    def load(device: torch.device) -> Measure:
        network = warm(ImageTower, weights, device)

        def view(frame: Pixels, mask: Pixels) -> Tensor:
            kept = np.asarray(cv2.copyTo(frame, mask), np.uint8)
            return clip_score_view(Frame(kept, device))

        return lambda batch: network(torch.cat([view(*pair) for pair in batch]))

    name = f"{weights.name}(masked)"
    return FrameSignal(name=name, weights=(weights,), view=pixels, load=load, batched=True)


def text_embedding(weights: Weights) -> Constant:
    """Takes the text as its argument."""
    load = partial(warm, TextTower, weights)
    return Constant(name=f"{weights.name}(text)", weights=(weights,), load=load)


def text_pairs(weights: Weights, *pairs: tuple[str, str]) -> Constant:
    """P x 2 x D CLIP embeddings."""

    def compute(device: torch.device) -> Tensor:
        tower = warm(TextTower, weights, device)
        return torch.stack([torch.stack([tower(text) for text in pair]) for pair in pairs])

    return Constant(name=f"{weights.name}{pairs!r}", weights=(weights,), load=_on(compute))


def text_list(weights: Weights, template: str, names: Callable[[], Sequence[str]]) -> Constant:
    """N x D CLIP embeddings. The cache knows the list by `template` alone."""

    def compute(device: torch.device) -> Tensor:
        tower = warm(TextTower, weights, device)
        return torch.stack([tower(template.format(name)) for name in names()])

    return Constant(name=f"{weights.name}({template})", weights=(weights,), load=_on(compute))


def linear_head(weights: Weights) -> Constant:
    """D weights and then the bias."""

    def compute(device: torch.device) -> Tensor:
        with Checkpoint(weights, device) as checkpoint:
            return torch.cat([checkpoint.take("weight")[0], checkpoint.take("bias")])

    return Constant(name=weights.name, weights=(weights,), load=_on(compute))


def _on(
    compute: Callable[[torch.device], Tensor],
) -> Callable[[torch.device], Callable[[], Tensor]]:
    return lambda device: compute(device).clone


DINO_B16 = embedding(Dino, table.DINO_B16, dino_view)
DINO_S16 = embedding(Dino, table.DINO_S16, dino_view)
CLIP_B32 = embedding(ImageTower, table.CLIP_B32, clip_view)
CLIP_B32_PILLOW = embedding(ImageTower, table.CLIP_B32, clip_pillow_view)
CLIP_L14 = embedding(ImageTower, table.CLIP_L14, clip_view)
