"""Measures taken directly on pixels."""

import torch
from torch import Tensor
from torch.nn import functional

REBLUR_WIDTH = 9


def sharpness(images: Tensor) -> Tensor:
    """B x H x W grey images to the share of contrast that blurring them removes, in 0..1.

    One minus the blur estimate of Crété-Roffet et al. (2007): an image that is already blurred
    loses little. The blurrier of the two axes decides, and a flat image scores 0.
    """
    shares = []
    for lines in (images, images.transpose(-1, -2)):
        padded = functional.pad(lines, (REBLUR_WIDTH // 2,) * 2, mode="replicate")
        # Neighbouring box means differ only by the pixel that enters and the one that leaves.
        blurred = (padded[..., REBLUR_WIDTH:] - padded[..., :-REBLUR_WIDTH]).abs() / REBLUR_WIDTH
        steps = lines.diff().abs()
        lost = (steps - blurred).clamp(min=0).sum((-2, -1))
        shares.append(lost / steps.sum((-2, -1)).clamp(min=1e-12))
    return torch.minimum(*shares)
