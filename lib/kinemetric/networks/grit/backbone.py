"""ViTDet (Li et al., 2022) and its feature pyramid."""

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Block, Layer, dense, layer_norm, patches

PATCH, WINDOW, MULTIPLE = 16, 14, 32
PRETRAINED_GRID = (14, 14)
VIT_EPS, PYRAMID_EPS = 1e-6, 1e-5
# The values of attention bias held at once. A 720p frame has 160 million in each global block.
CPU_BIAS, GPU_BIAS = 2**20, 2**28


def convolution(weight: Tensor, bias: Tensor | None = None, stride: int = 1) -> Layer:
    """3 x 3, on B x C x H x W maps."""
    weight = weight.contiguous(memory_format=torch.channels_last)
    return lambda x: functional.conv2d(x, weight, bias, stride, padding=1)


def _by_offset(table: Tensor, length: int) -> Tensor:
    """A table of offsets, stretched to an axis of this length: query x key x channels."""
    table = functional.interpolate(table.T[None], 2 * length - 1, mode="linear")[0].T
    places = torch.arange(length, device=table.device)
    return table[places[:, None] - places + length - 1]


class GridBlock:
    """Attention within windows or over the whole grid, biased by the offset along each axis."""

    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        self.down, self.across = (checkpoint.take(f"{name}.attn.rel_pos_{axis}") for axis in "hw")
        self.windowed = len(self.down) == 2 * WINDOW - 1
        self.layers = Block(checkpoint, name, VIT_EPS, False, head=self.down.shape[1])

    def __call__(self, tokens: Tensor) -> None:
        """Updates B x H x W x D tokens in place."""
        layers = self.layers
        count, height, width, depth = tokens.shape
        tall, wide = (WINDOW, WINDOW) if self.windowed else (height, width)
        rows, columns = -(-height // tall), -(-width // wide)
        normed = layers.norm1(tokens)

        def by_window_and_head(layer: Layer) -> Tensor:
            maps = layer(normed)
            if self.windowed:
                # Windows are filled up with zero tokens. They take part, but are all alike.
                padded = layer(normed.new_zeros(1, depth)).repeat(
                    count, rows * tall, columns * wide, 1
                )
                padded[:, :height, :width] = maps
                maps = padded
            maps = maps.view(count, rows, tall, columns, wide, -1, layers.head)
            return maps.permute(0, 1, 3, 5, 2, 4, 6).reshape(-1, tall, wide, layers.head)

        attended = self._attend(*map(by_window_and_head, (layers.query, layers.key, layers.value)))
        attended = attended.view(count, rows, columns, -1, tall, wide, layers.head)
        attended = attended.permute(0, 1, 4, 2, 5, 3, 6).reshape(count, rows * tall, -1, depth)
        tokens += layers.merge(attended[:, :height, :width].contiguous())
        layers.feed_forward(tokens)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        count, tall, wide, _ = query.shape
        down = torch.einsum("nyxc,ykc->nyxk", query, _by_offset(self.down, tall))
        across = torch.einsum("nyxc,xkc->nyxk", query, _by_offset(self.across, wide))
        query, key, value, down, across = (
            part.reshape(count, 1, tall * wide, -1).contiguous()
            for part in (query, key, value, down, across)
        )
        queries = max(1, (CPU_BIAS if query.is_cpu else GPU_BIAS) // (tall * wide))
        groups = max(1, queries // (tall * wide))
        attended = torch.empty_like(query)
        for group in range(0, count, groups):
            some = slice(group, group + groups)
            for first in range(0, tall * wide, queries):
                at = some, slice(None), slice(first, first + queries)
                bias = (down[at][..., None] + across[at][..., None, :]).flatten(-2)
                attended[at] = functional.scaled_dot_product_attention(
                    query[at], key[some], value[some], bias
                )
        return attended


def _level(checkpoint: Checkpoint, stride: int) -> Layer:
    """B x H x W x D tokens, at a stride of 16 or more, to a B x C x H x W level."""
    name = f"fpn_stride{stride}"
    weight = checkpoint.take(f"{name}_conv1.weight").flatten(1)
    if stride < PATCH:
        # A transposed convolution comes first. Both are linear, so one small layer does for two.
        spread = checkpoint.take("fpn_stride_16_8.weight")
        with torch.autocast(weight.device.type, enabled=False):
            weight = torch.einsum("oc,icyx->oyxi", weight, spread).flatten(0, 2)
    narrow, mix = dense(weight), convolution(checkpoint.take(f"{name}_conv2.weight"))
    first, second = (
        layer_norm(*checkpoint.take_layer(f"{name}_norm{index}"), PYRAMID_EPS) for index in (1, 2)
    )

    def level(tokens: Tensor) -> Tensor:
        maps = functional.pixel_shuffle(narrow(tokens).movedim(-1, 1), max(1, PATCH // stride))
        maps = mix(first(maps.movedim(1, -1)).movedim(-1, 1))
        return second(maps.movedim(1, -1)).movedim(-1, 1)

    return level


class Backbone:
    def __init__(self, checkpoint: Checkpoint) -> None:
        weight, bias = checkpoint.take_layer("patch_embed.proj")
        self.embed = dense(weight.flatten(1), bias)
        positions = checkpoint.take("pos_embed")[:, 1:]
        self.positions = positions.unflatten(1, PRETRAINED_GRID).movedim(-1, 1)
        self.blocks = [GridBlock(checkpoint, name) for name in checkpoint.numbered("blocks.{}")]
        self.fine, self.middle, self.coarse = (_level(checkpoint, each) for each in (8, 16, 32))

    def __call__(self, images: Tensor) -> list[Tensor]:
        """Normalised B x 3 x H x W images to maps at strides of 8, 16 and 32."""
        height, width = images.shape[-2:]
        images = functional.pad(images, (0, -width % MULTIPLE, 0, -height % MULTIPLE))
        tokens = self.embed(patches(images, PATCH)).float()
        grid = tokens.shape[1:3]
        tokens += functional.interpolate(self.positions, grid, mode="bicubic").movedim(1, -1)
        for block in self.blocks:
            block(tokens)
        halved = functional.max_pool2d(tokens.movedim(-1, 1), 2).movedim(1, -1)
        return [self.fine(tokens), self.middle(tokens), self.coarse(halved)]
