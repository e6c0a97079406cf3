"""MUSIQ (Ke et al., 2021): a transformer over the patches of an image at three sizes."""

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.maps import laid_out
from kinemetric.networks.transformer import Layer, Transformer, dense, patches
from kinemetric.networks.weights import Weights

PATCH = 32
LONG_SIDES = (224, 384)
GRID = 10
GROUPS = 32
CPU_PATCHES, GPU_PATCHES = 64, 4096
RENAMES = {
    r"^(module\.)?(transformer_encoder\.)?": "",
    r"^transformer\.encoderblock_": "blocks.",
    r"attention\.out": "attn.proj",
    r"^encoder_norm": "norm",
}


def _normed(checkpoint: Checkpoint, name: str, eps: float = 1e-4, stride: int = 1) -> Layer:
    """A convolution with standardised weights, and its group norm."""
    weight = checkpoint.take(name.format("conv") + ".weight")
    deviation, mean = torch.std_mean(weight, (1, 2, 3), keepdim=True)
    weight = laid_out((weight - mean) / (deviation + 1e-5))
    affine = checkpoint.take_layer(name.format("gn"))
    padding = weight.shape[-1] // 2 if stride == 1 else 0
    return lambda x: functional.group_norm(
        functional.conv2d(x, weight, None, stride, padding), GROUPS, *affine, eps
    )


class Musiq:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device, renames=RENAMES) as checkpoint:
            self.root = _normed(checkpoint, "{}_root", 1e-6, stride=2)
            self.block = [_normed(checkpoint, f"block1.{{}}{n}") for n in (1, 2, 3, "_proj")]
            self.embed = dense(*checkpoint.take_layer("embedding"))
            self.places = checkpoint.take("posembed_input.position_emb").mT.unflatten(2, (GRID, -1))
            self.scales = checkpoint.take("scaleembed_input.scale_emb")
            self.class_token = checkpoint.take("cls")
            for name in checkpoint.numbered("blocks.{}"):
                for kind in ("weight", "bias"):
                    keys = (f"{name}.attention.{part}.{kind}" for part in ("query", "key", "value"))
                    checkpoint.put(
                        f"{name}.attn.qkv.{kind}", torch.cat([*map(checkpoint.take, keys)])
                    )
            self.transformer = Transformer(checkpoint, eps=1e-6, quick_gelu=False)
            self.head = checkpoint.take_layer("head")

    def __call__(self, images: Tensor) -> Tensor:
        """B x 3 x H x W images in -1..1 to B scores.

        The authors fill the smaller sizes up to squares with masked tokens, which change nothing.
        """
        count, _, height, width = images.shape
        ratios = [side / max(height, width) for side in LONG_SIDES]
        sizes = [(round(height * ratio), round(width * ratio)) for ratio in ratios]
        scaled = [*(functional.interpolate(images, size, mode="bicubic") for size in sizes), images]
        squares, positions = [], []
        for image, scale in zip(scaled, self.scales, strict=True):
            down, across = (-length % PATCH for length in image.shape[-2:])
            margins = (across // 2, (across + 1) // 2, down // 2, (down + 1) // 2)
            grid = patches(functional.pad(image, margins), PATCH)
            squares.append(grid.flatten(1, 2))
            places = functional.interpolate(self.places, grid.shape[1:3])
            positions.append(places.flatten(2).mT + scale)
        flat = torch.cat(squares, 1).view(-1, 3, PATCH, PATCH)
        parts = flat.split(CPU_PATCHES if images.is_cpu else GPU_PATCHES)
        tokens = torch.cat([*map(self._token, parts)]).unflatten(0, (count, -1))
        tokens = tokens + torch.cat(positions, 1)
        tokens = torch.cat([self.class_token.expand(count, -1, -1), tokens], 1)
        weight, bias = self.head
        return (self.transformer.first_token(tokens).float() * weight).sum(1) + bias

    def _token(self, squares: Tensor) -> Tensor:
        # The network came from TensorFlow, which pads more at the end and puts channels last.
        x = self.root(laid_out(functional.pad(squares, (2, 3, 2, 3))))
        x = functional.max_pool2d(x, 3, 2, ceil_mode=True).relu_()
        first, second, third, shortcut = self.block
        x = third(second(first(x).relu_()).relu_()).add_(shortcut(x)).relu_()
        return self.embed(x.permute(0, 2, 3, 1).flatten(1))
