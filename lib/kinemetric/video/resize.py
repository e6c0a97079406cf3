"""Resizes that the metrics are defined on. Each is its own: swapping them would move scores."""

from typing import Literal

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from kinemetric.video.clip import Pixels, Size

Statistics = tuple[tuple[float, float, float], tuple[float, float, float]]

IMAGENET: Statistics = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
CLIP: Statistics = ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711))


def resize_short_side(images: Tensor, side: int, mode: Literal["bilinear", "bicubic"]) -> Tensor:
    """Resize float B x C x H x W images, with no antialiasing and no clamping."""
    height, width = images.shape[-2:]
    short = min(height, width)
    size = (int(side * height / short), int(side * width / short))
    return functional.interpolate(images, size, mode=mode)


def pillow_resize(image: Pixels, size: Size, kernel: str = "bicubic") -> Pixels:
    """Antialiased, in 8 bits."""
    if image.shape[1::-1] == size:
        return image
    return np.array(Image.fromarray(image).resize(size, Image.Resampling[kernel.upper()]))


def crop_centre(images: Tensor, side: int) -> Tensor:
    top, left = (round((length - side) / 2) for length in images.shape[-2:])
    return images[..., top : top + side, left : left + side]


def normalise(images: Tensor, statistics: Statistics) -> Tensor:
    """Standardise B x 3 x H x W values in 0..255."""
    scaled = images / 255
    values = torch.tensor(statistics, dtype=scaled.dtype, device="cpu")[..., None, None]
    mean, deviation = values.to(images.device, non_blocking=images.is_cuda)
    return scaled.sub_(mean).div_(deviation)


def limit_long_side(images: Tensor, side: int) -> Tensor:
    """Shrink float B x C x H x W images bilinearly if they are longer than `side`."""
    return _shrink(images, side / max(images.shape[-2:]))


def limit_short_side(images: Tensor, side: int) -> Tensor:
    """As `limit_long_side`, for the shorter. Rounding can leave it one pixel under `side`."""
    return _shrink(images, side / min(images.shape[-2:]))


def _shrink(images: Tensor, ratio: float) -> Tensor:
    if ratio >= 1:
        return images
    size = [int(ratio * length) for length in images.shape[-2:]]
    return functional.interpolate(images, size, mode="bilinear")


def pad_to_multiple(images: Tensor, multiple: int) -> Tensor:
    """Repeat the edges of float B x C x H x W images. An odd pixel goes below or to the right."""
    down, across = (-length % multiple for length in images.shape[-2:])
    margins = (across // 2, (across + 1) // 2, down // 2, (down + 1) // 2)
    return functional.pad(images, margins, mode="replicate")
