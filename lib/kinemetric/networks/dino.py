"""DINO (Caron et al., 2021) and DINOv2 (Oquab et al., 2024) on images of any shape."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Transformer, dense, layer_norm, patches
from kinemetric.networks.weights import Weights

# DINOv2's makers publish it in the naming of the transformers library.
RENAMES = {
    r"^embeddings\.": "",
    "^patch_embeddings.projection": "patch_embed.proj",
    "^position_embeddings": "pos_embed",
    "^encoder.layer": "blocks",
    "attention.output.dense": "attn.proj",
    "attention.attention": "attn",
    "^layernorm": "norm",
}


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


class VisionTransformer:
    def __init__(self, checkpoint: Checkpoint, eps: float = 1e-6, quick_gelu: bool = False) -> None:
        kernel, bias = checkpoint.take_layer("patch_embed.proj")
        self.patch = kernel.shape[-1]
        self.embed = dense(kernel.flatten(1), bias)
        self.class_token = checkpoint.take("cls_token")
        self.positions = checkpoint.take("pos_embed")
        self.transformer = Transformer(checkpoint, eps, quick_gelu)
        # DreamSim keeps CLIP in this layout, with its first norm in the dropout's place.
        normed = "pos_drop.weight" in checkpoint
        self.norm = layer_norm(*checkpoint.take_layer("pos_drop"), eps) if normed else None
        self.project = dense(checkpoint.take("proj").T) if normed else None

    def __call__(self, images: Tensor) -> Tensor:
        """B x 3 x H x W normalised images to B x D class tokens."""
        count, _, height, width = images.shape
        tokens = self.embed(patches(images, self.patch).flatten(1, 2))
        tokens = torch.cat([self.class_token.expand(count, -1, -1), tokens], dim=1)
        tokens += resize_positions(self.positions, height, width, self.patch)
        if self.norm and self.project:
            return self.project(self.transformer.first_token(self.norm(tokens)))
        return self.transformer.first_token(tokens)


class Dino(VisionTransformer):
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device, renames=RENAMES) as checkpoint:
            if "mask_token" in checkpoint:
                _as_first_dino(checkpoint)
            super().__init__(checkpoint)


def _as_first_dino(checkpoint: Checkpoint) -> None:
    """Join DINOv2's three projections, and fold each layer scale into the layer before it."""
    take, put = checkpoint.take, checkpoint.put
    checkpoint.leave("mask_token")
    for block in checkpoint.numbered("blocks.{}"):
        for kind in ("weight", "bias"):
            parts = [take(f"{block}.attn.{part}.{kind}") for part in ("query", "key", "value")]
            put(f"{block}.attn.qkv.{kind}", torch.cat(parts))
        for number, layer in ((1, "attn.proj"), (2, "mlp.fc2")):
            scale = take(f"{block}.layer_scale{number}.lambda1")
            put(f"{block}.{layer}.weight", scale[:, None] * take(f"{block}.{layer}.weight"))
            put(f"{block}.{layer}.bias", scale * take(f"{block}.{layer}.bias"))
