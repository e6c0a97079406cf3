"""DETR on ResNet-50 (Carion et al., 2020): a box and a COCO class for each of its queries."""

import math

import torch
from torch import Tensor
from torch.nn import Identity, MaxPool2d, functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Layer, attend, dense, layer_norm
from kinemetric.networks.weights import Weights

EPS = 1e-5
HEADS = 8
RENAMES = {
    r"^model\.(backbone\.conv_encoder\.model\.)?": "",
    r"downsample\.0": "conv0",
    r"downsample\.1": "bn0",
}


def convolution(checkpoint: Checkpoint, name: str, stride: int = 1) -> Layer:
    """With the batch norm that follows it folded in."""
    kernel, norm = checkpoint.take(f"{name}.weight"), name.replace("conv", "bn")
    scale, bias = checkpoint.take_layer(norm)
    scale *= (checkpoint.take(f"{norm}.running_var") + EPS).rsqrt()
    bias -= scale * checkpoint.take(f"{norm}.running_mean")
    checkpoint.leave(f"{norm}.num_batches_tracked")
    kernel = (kernel * scale.view(-1, 1, 1, 1)).contiguous(memory_format=torch.channels_last)
    return lambda x: functional.conv2d(x, kernel, bias, stride, kernel.shape[-1] // 2)


def bottleneck(checkpoint: Checkpoint, name: str) -> Layer:
    first = name.endswith(".0")
    stride = 2 if first and name != "layer1.0" else 1
    skip = convolution(checkpoint, f"{name}.conv0", stride) if first else Identity()
    narrow = convolution(checkpoint, f"{name}.conv1")
    spatial = convolution(checkpoint, f"{name}.conv2", stride)
    widen = convolution(checkpoint, f"{name}.conv3")
    return lambda x: widen(spatial(narrow(x).relu_()).relu_()).add_(skip(x)).relu_()


def grid_positions(rows: int, columns: int, width: int, device: torch.device) -> Tensor:
    """Sines and cosines of the row, and then of the column, each as a share of a turn."""
    rates = 2 * math.pi * 10000 ** (torch.arange(0, width, 4, device=device) / -width)
    shares = (torch.arange(1, count + 1, device=device) / count for count in (rows, columns))
    angles = torch.cartesian_prod(*shares)[..., None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


class Attention:
    """Positions go into queries and keys, and not into values. The norm comes last."""

    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        self.query, self.key, self.value, self.merge = (
            dense(*checkpoint.take_layer(f"{name}.{part}_proj")) for part in ("q", "k", "v", "out")
        )
        self.norm = layer_norm(*checkpoint.take_layer(f"{name}_layer_norm"), EPS)

    def __call__(self, tokens: Tensor, at: Tensor, seen: Tensor, seen_at: Tensor) -> Tensor:
        parts = self.query(tokens + at), self.key(seen + seen_at), self.value(seen)
        return self.norm(tokens + self.merge(attend(*parts, tokens.shape[-1] // HEADS)))


def feed_forward(checkpoint: Checkpoint, name: str) -> Layer:
    up, down = (dense(*checkpoint.take_layer(f"{name}.fc{number}")) for number in (1, 2))
    norm = layer_norm(*checkpoint.take_layer(f"{name}.final_layer_norm"), EPS)
    return lambda x: norm(x + down(up(x).relu_()))


class Detr:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device, renames=RENAMES) as checkpoint:
            stem = convolution(checkpoint, "conv1", 2)
            self.backbone: list[Layer] = [stem, MaxPool2d(3, 2, 1), torch.relu_]
            for stage in "1234":
                names = checkpoint.numbered(f"layer{stage}.{{}}")
                self.backbone += [bottleneck(checkpoint, name) for name in names]
            kernel, bias = checkpoint.take_layer("input_projection")
            self.embed = dense(kernel.flatten(1), bias)
            self.encoder = [
                (Attention(checkpoint, f"{name}.self_attn"), feed_forward(checkpoint, name))
                for name in checkpoint.numbered("encoder.layers.{}")
            ]
            self.decoder = [
                (
                    Attention(checkpoint, f"{name}.self_attn"),
                    Attention(checkpoint, f"{name}.encoder_attn"),
                    feed_forward(checkpoint, name),
                )
                for name in checkpoint.numbered("decoder.layers.{}")
            ]
            self.queries = checkpoint.take("query_position_embeddings.weight")
            self.norm = layer_norm(*checkpoint.take_layer("decoder.layernorm"), EPS)
            self.classify = dense(*checkpoint.take_layer("class_labels_classifier"))
            names = checkpoint.numbered("bbox_predictor.layers.{}")
            self.locate = [dense(*checkpoint.take_layer(name)) for name in names]

    def __call__(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """B x 3 x H x W normalised images to B x Q class probabilities and boxes.

        The last class is "nothing". A box is its centre and size, as shares of the image.
        """
        maps = images.contiguous(memory_format=torch.channels_last)
        for layer in self.backbone:
            maps = layer(maps)
        seen = self.embed(maps.flatten(2).transpose(1, 2))
        grid = grid_positions(maps.shape[2], maps.shape[3], seen.shape[-1], seen.device)
        for attention, forward in self.encoder:
            seen = forward(attention(seen, grid, seen, grid))
        found = self.queries.new_zeros(len(images), *self.queries.shape)
        for among, across, forward in self.decoder:
            found = among(found, self.queries, found, self.queries)
            found = forward(across(found, self.queries, seen, grid))
        with torch.autocast(images.device.type, enabled=False):
            found = boxes = self.norm(found.float())
            for layer in self.locate[:-1]:
                boxes = layer(boxes).relu_()
            return self.classify(found).softmax(-1), self.locate[-1](boxes).sigmoid()
