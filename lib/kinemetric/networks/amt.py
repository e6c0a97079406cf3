"""AMT-S (Li et al., 2023), for the frame half way between two others.

Both frames go through each step as one batch, the earlier ones first. Four channels hold the
flows from the middle to the earlier frame and to the later.
"""

from functools import partial, reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.correlation import ENCODER_NAMES, Correlation, destinations
from kinemetric.networks.maps import laid_out, use_quick_norms
from kinemetric.networks.transformer import Layer
from kinemetric.networks.weights import Weights

MULTIPLE = 16
RADIUS = 3
CANDIDATES = 3
SIDE_CHANNELS = 20

_leak = partial(functional.leaky_relu_, negative_slope=0.1)


def _resized(images: Tensor, factor: float) -> Tensor:
    if factor == 1:
        return images
    return functional.interpolate(images, scale_factor=factor, mode="bilinear")


def _warped(images: Tensor, flows: Tensor) -> tuple[Tensor, ...]:
    """Both frames' images, read from the middle along their B x 4 x H x W flows."""
    x, y = destinations(torch.cat(flows.chunk(2, 1)))
    grid = torch.stack([x / (x.shape[2] - 1), y / (y.shape[1] - 1)], 3).clamp_(0, 1) * 2 - 1
    return laid_out(functional.grid_sample(images.float(), grid, align_corners=True)).chunk(2)


def _convolution(checkpoint: Checkpoint, name: str, stride: int = 1) -> Layer:
    weight, bias = checkpoint.take_layer(name)
    options = {"bias": bias, "stride": stride, "padding": weight.shape[-1] // 2}
    return partial(functional.conv2d, weight=laid_out(weight), **options)


def _activated(checkpoint: Checkpoint, name: str, stride: int = 1) -> Layer:
    convolve = _convolution(checkpoint, f"{name}.0", stride)
    slopes = checkpoint.take(f"{name}.1.weight")
    return lambda x: functional.prelu(convolve(x), slopes)


def _decoder(checkpoint: Checkpoint, name: str) -> Layer:
    """A residual block whose last channels get two extra layers, and then twice the size."""
    enter = _activated(checkpoint, f"{name}.0")
    layers = [_activated(checkpoint, f"{name}.1.conv{number}") for number in (1, 2, 3, 4)]
    leave = _convolution(checkpoint, f"{name}.1.conv5")
    slopes = checkpoint.take(f"{name}.1.prelu.weight")
    enlarge = checkpoint.take_layer(f"{name}.2")

    def decode(x: Tensor) -> Tensor:
        x = skipped = enter(x)
        for wide, narrow in (layers[:2], layers[2:]):
            x = wide(x)
            x[:, -SIDE_CHANNELS:] = narrow(x[:, -SIDE_CHANNELS:])
        x = functional.prelu(leave(x).add_(skipped), slopes)
        return functional.conv_transpose2d(x, *enlarge, stride=2, padding=1).float()

    return decode


def _leaky(checkpoint: Checkpoint, block: str, *names: str) -> Layer:
    """Convolutions with a leaky ReLU between each two."""
    first, *rest = (_convolution(checkpoint, f"{block}.{name}") for name in names)
    return lambda x: reduce(lambda x, layer: layer(_leak(x)), rest, first(x))


class Corrector:
    """Adjusts flows and features by how well the frames match along those flows."""

    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        chain = partial(_leaky, checkpoint, name)
        self.matches, self.flows = chain("convc1"), chain("convf1", "convf2")
        self.motion, self.trunk = chain("conv"), chain("gru.0", "gru.2")
        self.heads = [chain(f"{head}.0", f"{head}.2") for head in ("flow_head", "feat_head")]

    def __call__(self, estimate: Tensor, correlation: Correlation, scale: int) -> Tensor:
        """`estimate` is flows and then features, at `scale` times the correlation's size."""
        coarse = _resized(estimate, 1 / scale)
        flows = coarse[:, :4] / scale
        # The way from one frame to the other is twice that from the middle to the other.
        matches = torch.cat(correlation(2 * torch.cat(flows.chunk(2, 1)[::-1])).chunk(2), 1)
        motion = self.motion(_leak(torch.cat([self.matches(matches), self.flows(flows)], 1)))
        hidden = self.trunk(torch.cat([_leak(motion), flows, coarse[:, 4:]], 1))
        flows, features = (head(hidden).float() for head in self.heads)
        return estimate + _resized(torch.cat([scale * flows, features], 1), scale)


class Amt:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        from torchvision.models.optical_flow.raft import BottleneckBlock, FeatureEncoder

        def build() -> nn.Module:
            options = {"layers": (32, 32, 64, 96, 84), "norm_layer": nn.InstanceNorm2d}
            return nn.ModuleDict({"feat_encoder": FeatureEncoder(block=BottleneckBlock, **options)})

        with Checkpoint(weights, device, renames=ENCODER_NAMES) as checkpoint:
            self.features = checkpoint.fill(build).get_submodule("feat_encoder")
            use_quick_norms(self.features)
            self.stages = [
                [_activated(checkpoint, f"encoder.pyramid{n}.{i}", 2 - i) for i in (0, 1)]
                for n in (1, 2, 3, 4)
            ]
            self.decoders = [_decoder(checkpoint, f"decoder{n}.convblock") for n in (4, 3, 2, 1)]
            self.correctors = [Corrector(checkpoint, f"update{n}") for n in (4, 3, 2)]
            self.merge = _activated(checkpoint, "comb_block")
            self.colours = _convolution(checkpoint, "comb_block.2")

    def __call__(self, before: Tensor, after: Tensor) -> Tensor:
        """B x 3 x H x W images in 0..1, whose sides are multiples of 16."""
        mean = (before + after).mean((1, 2, 3), keepdim=True) / 2
        pyramid = [laid_out(torch.cat([before - mean, after - mean]))]
        features = self.features(pyramid[0])
        correlation = Correlation(features.roll(len(before), 0), RADIUS).of(features)
        for shrink, layer in self.stages:
            pyramid.append(layer(shrink(pyramid[-1])))
        first, second = pyramid.pop().chunk(2)
        time = torch.full_like(first[:, :1], 0.5)
        estimate = self.decoders[0](laid_out(torch.cat([first, second, time], 1)))
        for level, correct in enumerate(self.correctors):
            estimate = correct(estimate, correlation, 2**level)
            flows = estimate[:, :4]
            inputs = torch.cat([estimate[:, 4:], *_warped(pyramid.pop(), flows), flows], 1)
            estimate, flows = self.decoders[level + 1](inputs), 2 * _resized(flows, 2)
            if len(pyramid) > 1:
                estimate[:, :4] += flows
        # The last decoder gives each candidate its own flows, blend and touch-up.
        parts = estimate.split([CANDIDATES * channels for channels in (2, 2, 1, 3)], 1)
        frames = []
        for back, on, blend, touch in zip(*(p.chunk(CANDIDATES, 1) for p in parts), strict=True):
            early, late = _warped(pyramid[0], flows + torch.cat([back, on], 1))
            frames.append(late.lerp(early, blend.sigmoid()).add_(touch).add_(mean))
        merged = self.colours(self.merge(torch.cat(frames, 1)))
        return (merged + sum(frames[1:], frames[0]) / CANDIDATES).clamp_(0, 1)
