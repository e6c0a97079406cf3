"""The Swin Transformer (Liu et al., 2021), in its authors' naming, on square images."""

import math

import torch
from torch import Tensor

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Block, Layer, dense, layer_norm, patches

EPS = 1e-5
MASKED = -100.0


def _block(checkpoint: Checkpoint, name: str, side: int, width: int, shifted: bool) -> Layer:
    """A plain block, run on the tokens in the order of their windows."""
    from timm.models.swin_transformer import get_relative_position_index, window_partition

    table = checkpoint.take(f"{name}.attn.relative_position_bias_table")
    block = Block(checkpoint, name, EPS, False, width // table.shape[1])
    window = (math.isqrt(len(table)) + 1) // 2
    bias = table.T[None, :, get_relative_position_index(window, window)].contiguous()
    shift = window // 2 if shifted and side > window else 0
    grid = torch.arange(side**2, device=table.device).view(1, side, side, 1)
    order = window_partition(grid.roll((-shift, -shift), (1, 2)), (window, window)).flatten(1)
    if shift:
        # Tokens that the shift brought round from the far edge are no neighbours of the rest.
        parts = 2 * (order // side < shift) + (order % side < shift)
        bias = bias + MASKED * (parts[:, None, :, None] != parts[:, None, None, :])
    back = order.flatten().argsort()

    def run(tokens: Tensor) -> Tensor:
        biases = bias.expand(len(tokens), len(order), -1, -1, -1).flatten(0, 1)
        windows = block(tokens[:, order].flatten(0, 1), slice(None), bias=biases)
        return windows.view(tokens.shape)[:, back]

    return run


def _merging(checkpoint: Checkpoint, name: str, side: int) -> Layer:
    norm = layer_norm(*checkpoint.take_layer(f"{name}.norm"), EPS)
    reduce = dense(checkpoint.take(f"{name}.reduction.weight"))

    def run(tokens: Tensor) -> Tensor:
        squares = tokens.unflatten(1, (side // 2, 2, side // 2, 2)).permute(0, 1, 3, 4, 2, 5)
        return reduce(norm(squares.flatten(3).flatten(1, 2)))

    return run


def swin(checkpoint: Checkpoint, name: str, side: int) -> Layer:
    """From B x 3 x side x side normalised images to the last stage's B x N x D tokens."""
    kernel, bias = checkpoint.take_layer(f"{name}.patch_embed.proj")
    width, patch = len(kernel), kernel.shape[-1]
    side //= patch
    norm = layer_norm(*checkpoint.take_layer(f"{name}.patch_embed.norm"), EPS)
    layers = [dense(kernel.flatten(1), bias), norm]
    for stage in checkpoint.numbered(name + ".layers.{}"):
        for number, block in enumerate(checkpoint.numbered(stage + ".blocks.{}")):
            layers.append(_block(checkpoint, block, side, width, number % 2 == 1))
        if checkpoint.starting(f"{stage}.downsample."):
            layers.append(_merging(checkpoint, f"{stage}.downsample", side))
            side, width = side // 2, width * 2
    layers.append(layer_norm(*checkpoint.take_layer(f"{name}.norm"), EPS))

    def run(images: Tensor) -> Tensor:
        tokens = patches(images, patch).flatten(1, 2)
        for layer in layers:
            tokens = layer(tokens)
        return tokens

    return run
