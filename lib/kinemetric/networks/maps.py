"""Feature maps in the memory order that each device convolves fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

EPS = 1e-5
VALUES_AT_ONCE = 2**19


def laid_out(images: Tensor) -> Tensor:
    layout = torch.channels_last if images.is_cpu else torch.contiguous_format
    return images.contiguous(memory_format=layout)


def instance_norm(maps: Tensor, weight: Tensor | None = None, bias: Tensor | None = None) -> Tensor:
    """May overwrite `maps`.

    On a CPU with the channels last, torch's takes several times as long, and its batch and group
    norms lose digits.
    """
    if not maps.is_cpu:
        return functional.instance_norm(maps, weight=weight, bias=bias, eps=EPS)
    maps -= maps.mean((2, 3), keepdim=True)
    bands = maps.chunk(-(-maps.numel() // VALUES_AT_ONCE), 2)
    squares = torch.stack([band.square().sum((2, 3), keepdim=True) for band in bands]).sum(0)
    factors = (squares / maps.shape[2:].numel() + EPS).rsqrt()
    if weight is None or bias is None:
        return maps.mul_(factors)
    return torch.addcmul(bias[:, None, None], maps, weight[:, None, None] * factors, out=maps)


def use_quick_norms(model: nn.Module) -> None:
    """For a model whose instance norms have no weights, and follow convolutions."""
    for layer in model.modules():
        if isinstance(layer, nn.InstanceNorm2d):
            layer.forward = instance_norm  # type: ignore[method-assign,assignment]
