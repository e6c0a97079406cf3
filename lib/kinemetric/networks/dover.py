"""DOVER (Wu et al., 2023): a Video Swin-T for technical quality, a 3-D ConvNeXt-T for beauty."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Block, Layer, add_in_parts, dense, layer_norm
from kinemetric.networks.weights import Weights

SWIN_DEPTHS, CONVNEXT_DEPTHS = (2, 2, 6, 2), (3, 3, 9, 3)
SWIN_EPS, CONVNEXT_EPS = 1e-5, 1e-6
HEAD_WIDTH = 32
WINDOW = (8, 7, 7)
CELLS = 7
APART = -100


def tiles(maps: Tensor, shape: tuple[int, ...]) -> Tensor:
    """B x T x H x W x C to one vector per tile, in the order of a convolution's weights."""
    for axis, length in enumerate(shape, 1):
        maps = maps.unfold(axis, length, length)
    return maps.flatten(4)


def tile_convolution(checkpoint: Checkpoint, name: str) -> Layer:
    """A convolution whose stride is its kernel."""
    kernel, bias = checkpoint.take_layer(name)
    project = dense(kernel.flatten(1), bias)
    return lambda maps: project(tiles(maps, kernel.shape[2:]))


def head(checkpoint: Checkpoint, name: str) -> list[Layer]:
    hidden, hidden_bias = checkpoint.take_layer(f"{name}.fc_hid")
    last, last_bias = checkpoint.take_layer(f"{name}.fc_last")
    return [dense(hidden.flatten(1), hidden_bias, "gelu"), dense(last.flatten(1), last_bias)]


class SwinBlock:
    def __init__(self, checkpoint: Checkpoint, name: str, shifted: bool) -> None:
        self.block = Block(checkpoint, name, SWIN_EPS, quick_gelu=False, head=HEAD_WIDTH)
        self.shifted = shifted
        checkpoint.take(f"{name}.attn.relative_position_index")
        self.across = checkpoint.take(f"{name}.attn.relative_position_bias_table").T.contiguous()
        key = f"{name}.attn.fragment_position_bias_table"
        self.within = checkpoint.take(key).T.contiguous() if key in checkpoint else self.across

    def __call__(self, maps: Tensor) -> Tensor:
        tokens = maps.flatten(1, 3)
        offsets = _offsets(maps.device)
        within, across = (
            table.index_select(1, offsets.flatten()).view(-1, *offsets.shape)
            for table in (self.within, self.across)
        )
        bias = torch.empty_like(within)
        for gate, sides, windows in _windows(maps.shape[1:4], self.shifted, maps.device):
            torch.lerp(within, across, gate.repeat(WINDOW[0], WINDOW[0]), out=bias)
            if sides is not None:
                bias.add_(sides[:, None] != sides, alpha=APART)
            for places in windows:
                tokens[:, places] = self.block(tokens[:, places], slice(None), bias=bias[None])
        return tokens.view(maps.shape)


@functools.cache
def _offsets(device: torch.device) -> Tensor:
    """For each pair of a window's tokens, the row of their relative position in a bias table."""
    places = torch.cartesian_prod(*(torch.arange(length) for length in WINDOW))
    steps = places[:, None] - places + torch.tensor(WINDOW) - 1
    spans = [2 * length - 1 for length in WINDOW]
    return (steps @ torch.tensor([spans[1] * spans[2], spans[2], 1])).to(device)


@functools.cache
def _windows(
    shape: torch.Size, shifted: bool, device: torch.device
) -> list[tuple[Tensor, Tensor | None, Tensor]]:
    """By attention bias: its gate, which edges each token wrapped, and its windows' tokens."""
    size, window = torch.tensor(shape), torch.tensor(WINDOW)
    shift = window // 2 * (size > window) * shifted
    moved = torch.cartesian_prod(*map(torch.arange, shape)).view(1, *shape, 3) + shift
    moved = tiles(moved, WINDOW).view(-1, 3, window.prod()).transpose(1, 2)  # type: ignore[call-overload]
    places = moved % size
    cells = (places * CELLS // size)[:, : WINDOW[1] * WINDOW[2], 1:].float()
    # The gate is the distance between mosaic cells, which the authors do not clip to 1.
    gates = torch.cdist(cells, cells, p=1)
    sides = (moved // size) @ torch.tensor([4, 2, 1])
    kinds = torch.cat([gates.flatten(1), sides], 1).unique(dim=0, return_inverse=True)[1]
    tokens = places @ torch.tensor([shape[1] * shape[2], shape[2], 1])
    found = []
    for kind in kinds.unique():
        gate, wrapped = gates[kinds == kind][0].to(device), sides[kinds == kind][0].to(device)
        found.append((gate, wrapped if wrapped.any() else None, tokens[kinds == kind].to(device)))
    return found


def merging(checkpoint: Checkpoint, name: str) -> list[Layer]:
    def neighbours(maps: Tensor) -> Tensor:
        return torch.cat([maps[:, :, y::2, x::2] for x in (0, 1) for y in (0, 1)], dim=-1)

    norm = layer_norm(*checkpoint.take_layer(f"{name}.norm"), SWIN_EPS)
    return [neighbours, norm, dense(checkpoint.take(f"{name}.reduction.weight"))]


def swin(checkpoint: Checkpoint, name: str) -> list[Layer]:
    layers = [
        tile_convolution(checkpoint, f"{name}.patch_embed.proj"),
        layer_norm(*checkpoint.take_layer(f"{name}.patch_embed.norm"), SWIN_EPS),
    ]
    for stage, depth in enumerate(SWIN_DEPTHS):
        if stage:
            layers += merging(checkpoint, f"{name}.layers.{stage - 1}.downsample")
        blocks = f"{name}.layers.{stage}.blocks"
        layers += [SwinBlock(checkpoint, f"{blocks}.{i}", i % 2 == 1) for i in range(depth)]
    return [*layers, layer_norm(*checkpoint.take_layer(f"{name}.norm"), SWIN_EPS)]


def convnext_block(checkpoint: Checkpoint, name: str) -> Layer:
    kernel, bias = checkpoint.take_layer(f"{name}.dwconv")
    norm = layer_norm(*checkpoint.take_layer(f"{name}.norm"), CONVNEXT_EPS)
    up = dense(*checkpoint.take_layer(f"{name}.pwconv1"), "gelu")
    weight, shift = checkpoint.take_layer(f"{name}.pwconv2")
    scale = checkpoint.take(f"{name}.gamma")
    down = dense(weight * scale[:, None], shift * scale)
    padding = [length // 2 for length in kernel.shape[2:]]

    def block(maps: Tensor) -> Tensor:
        mixed = functional.conv3d(maps.movedim(-1, 1), kernel, bias, 1, padding, groups=len(bias))
        return add_in_parts(maps, lambda part: down(up(norm(part))), mixed.movedim(1, -1))

    return block


def convnext(checkpoint: Checkpoint, name: str) -> list[Layer]:
    def norm(key: str) -> Layer:
        return layer_norm(*checkpoint.take_layer(key), CONVNEXT_EPS)

    layers: list[Layer] = []
    for stage, depth in enumerate(CONVNEXT_DEPTHS):
        entry = f"{name}.downsample_layers.{stage}"
        if stage:
            layers += [norm(f"{entry}.0"), tile_convolution(checkpoint, f"{entry}.1")]
        else:
            layers += [tile_convolution(checkpoint, f"{entry}.0"), norm(f"{entry}.1")]
        layers += [convnext_block(checkpoint, f"{name}.stages.{stage}.{i}") for i in range(depth)]
    return [*layers, norm(f"{name}.norm")]


class Dover:
    """Each branch takes B x 32 x 224 x 224 x 3 normalised clips to B x 16 x 7 x 7 raw scores."""

    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device) as checkpoint:
            self.technical = _chain(
                swin(checkpoint, "technical_backbone") + head(checkpoint, "technical_head")
            )
            self.aesthetic = _chain(
                convnext(checkpoint, "aesthetic_backbone") + head(checkpoint, "aesthetic_head")
            )


def _chain(layers: list[Layer]) -> Callable[[Tensor], Tensor]:
    return lambda clips: functools.reduce(lambda maps, layer: layer(maps), layers, clips)[..., 0]
