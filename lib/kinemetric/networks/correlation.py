"""The correlation pyramid of RAFT, AMT and CoTracker 2: how well nearby cells match a feature."""

from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks.maps import laid_out

CELL = 8
LEVELS = 4
LEAST_SIDE = 128
# By whether the device is a CPU. A pyramid takes a little over 5 bytes for each product.
HELD_PRODUCTS = {False: 2**30, True: 2**28}
GATHERED_VALUES = {False: 2**27, True: 2**18}
BATCH_PIXELS = {False: 2**22, True: 2**17}

# What the encoder's layers are called by RAFT's authors, and by torchvision.
ENCODER_NAMES = {
    r"(layer\d\.\d)\.conv(\d)": r"\1.convnormrelu\2.0",
    r"(layer\d\.\d)\.norm(\d)": r"\1.convnormrelu\2.1",
    r"^(\w+_encoder)\.conv1": r"\1.convnormrelu.0",
    r"^(\w+_encoder)\.norm1": r"\1.convnormrelu.1",
    r"^(\w+_encoder)\.conv2": r"\1.conv",
}


def pairs_at_once(shape: tuple[int, ...], multiple: int, ways: int, device: torch.device) -> int:
    """The batch for H x W x 3 frames that will be padded to `multiple`, and matched 1 or 2 ways."""
    height, width, _ = shape
    if min(height, width) <= LEAST_SIDE - multiple:
        # The coarsest level would be one cell across, where the authors' code divides by zero.
        least = LEAST_SIDE - multiple + 1
        raise ValueError(f"it needs at least {least} pixels a side, not {width}x{height}")
    pixels, cpu = (height + -height % multiple) * (width + -width % multiple), device.type == "cpu"
    products = ways * (pixels // CELL**2) ** 2
    return max(1, min(BATCH_PIXELS[cpu] // pixels, HELD_PRODUCTS[cpu] // products))


def destinations(flow: Tensor) -> tuple[Tensor, Tensor]:
    """B x 2 x H x W flow to the x and the y, each B x H x W, at which it arrives."""
    rows, columns = (torch.arange(size, device=flow.device) for size in flow.shape[-2:])
    return flow[:, 0] + columns, flow[:, 1] + rows[:, None]


class Correlation:
    """Of B x D x h x w feature maps with the features that are then given to `of`.

    All pairs of cells are multiplied at once if that fits. It grows with the square of the area,
    so for larger frames each look-up computes only the products that it reads.
    """

    def __init__(self, target: Tensor, radius: int, outside: str = "constant") -> None:
        self.steps = torch.arange(-radius, radius + 2, device=target.device)
        # Pooling features equals pooling their products. The border is all that lies outside.
        pooled = (functional.avg_pool2d(target.float(), 2**level) for level in range(LEVELS))
        self.levels = [functional.pad(each, (1, 1, 1, 1), outside) for each in pooled]
        self.cells = target.shape[2:].numel()

    def of(self, source: Tensor, reused: bool = True) -> Self:
        """Takes B x D x ... features to match. On a CPU, one look-up does not repay holding."""
        self.queries = (source.float().flatten(2).mT / source.shape[1] ** 0.5).contiguous()
        fits = self.queries.shape[:2].numel() * self.cells <= HELD_PRODUCTS[source.is_cpu]
        self.held = fits and (reused or not source.is_cpu)
        with torch.autocast(source.device.type, enabled=False):
            self.tables = [
                self.queries @ keys if self.held else keys.mT.contiguous()
                for keys in (level.flatten(2) for level in self.levels)
            ]
        return self

    def __call__(self, flow: Tensor) -> Tensor:
        """B x 2 x h x w flow, in cells, to B x levels·(2·radius + 1)² x h x w matches."""
        return laid_out(self.around(*destinations(flow)).mT.unflatten(2, flow.shape[-2:]))

    def around(self, x: Tensor, y: Tensor) -> Tensor:
        """B x N x levels·(2·radius + 1)² matches, given a place for each source feature."""
        x, y = (part.flatten(1)[..., None, None] for part in (x, y))
        found = []
        for table, level in zip(self.tables, self.levels, strict=True):
            height, width = level.shape[2:]
            left, top = x.floor(), y.floor()
            columns = (left.long() + 1 + self.steps[:, None]).clamp_(0, width - 1)
            index = columns + (top.long() + 1 + self.steps).clamp_(0, height - 1) * width
            window = self._products(table, index.flatten(2)).view(index.shape)
            # A window's points share their fractions, so the whole of it is interpolated at once.
            window = window[:, :, :-1].lerp(window[:, :, 1:], x - left)
            found.append(window[..., :-1].lerp(window[..., 1:], y - top).flatten(2))
            x, y = x / 2, y / 2
        return torch.cat(found, 2)

    def _products(self, table: Tensor, index: Tensor) -> Tensor:
        if self.held:
            return table.gather(2, index)
        step = max(1, GATHERED_VALUES[table.is_cpu] // (index.shape[2] * table.shape[2]))
        with torch.autocast(table.device.type, enabled=False):
            parts = [
                query[:, None] @ functional.embedding(near, keys).mT
                for keys, queries, places in zip(table, self.queries, index, strict=True)
                for query, near in zip(queries.split(step), places.split(step), strict=True)
            ]
        return torch.cat(parts)
