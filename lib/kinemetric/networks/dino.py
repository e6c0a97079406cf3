"""DINO (Caron et al., 2021) on images of any shape."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Transformer, dense, patches
from kinemetric.networks.weights import Weights


def resize_positions(positions: Tensor, height: int, width: int, patch: int) -> Tensor:
    """Fit 1 x (1 + side²) x D position embeddings to an image, as DINO's authors do.

    They resize by a scale factor with 0.1 added. Resizing to the grid's size, as timm does,
    moves subject consistency by more than 1e-4.
    """
    side = math.isqrt(positions.shape[1] - 1)
    rows, columns = height // patch, width // patch
    if height == width and rows == side:
        return positions
    grid = positions[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
    factors = ((rows + 0.1) / side, (columns + 0.1) / side)
    grid = functional.interpolate(grid, scale_factor=factors, mode="bicubic")
    return torch.cat([positions[:, :1], grid.flatten(2).transpose(1, 2)], dim=1)


class Dino:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device) as checkpoint:
            kernel, bias = checkpoint.take_layer("patch_embed.proj")
            self.patch = kernel.shape[-1]
            self.embed = dense(kernel.flatten(1), bias)
            self.class_token = checkpoint.take("cls_token")
            self.positions = checkpoint.take("pos_embed")
            self.transformer = Transformer(checkpoint, eps=1e-6, quick_gelu=False)

    def __call__(self, images: Tensor) -> Tensor:
        """B x 3 x H x W normalised images to B x D class tokens."""
        count, _, height, width = images.shape
        tokens = self.embed(patches(images, self.patch).flatten(1, 2))
        tokens = torch.cat([self.class_token.expand(count, -1, -1), tokens], dim=1)
        tokens += resize_positions(self.positions, height, width, self.patch)
        return self.transformer.first_token(tokens)
