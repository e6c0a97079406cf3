"""CenterNet2's proposals (Zhou et al., 2021), and the cascade that refines and scores them.

Boxes travel as a float32 table, with a row of frame, left, top, right, bottom and score for each.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional
from torchvision import ops

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.grit.backbone import convolution
from kinemetric.networks.transformer import dense

STRIDES = (8, 16, 32, 64, 128)
GROUPS = 32
PER_LEVEL, PER_FRAME = 1000, 256
PROPOSAL_OVERLAP, FINAL_OVERLAP = 0.9, 0.5
THRESHOLD = 0.5
SMALLEST_SIDE = 0.01
POOLED_SIDE = 7
MIDDLE_LEVEL_SIDE = 224
# Each stage's divisors of a step in position and in size.
STEP_SCALES = ((10, 5), (20, 10), (30, 15))
LARGEST_GROWTH = math.log(1000 / 16)


def finite(values: Tensor) -> Tensor:
    """An overflow must not pass for a frame with nothing in it."""
    if not values.isfinite().all():
        raise FloatingPointError("it gave a value that is not finite")
    return values


def suppress(table: Tensor, overlap: float) -> Tensor:
    """The best of each frame's boxes that overlap no better one, by frame and then by score."""
    table = table[ops.batched_nms(table[:, 1:5], table[:, 5], table[:, 0], overlap)]
    frames, order = table[:, 0].sort(stable=True)
    table = table[order]
    first, end = (torch.searchsorted(frames, frames, right=right) for right in (False, True))
    return table[table[:, 5] >= table[torch.minimum(first + PER_FRAME, end) - 1, 5]]


def pool(levels: list[Tensor], table: Tensor, side: int) -> Tensor:
    """N x C x side x side features, each box's from the level that suits its size."""
    sizes = ops.box_area(table[:, 1:5]).sqrt() / MIDDLE_LEVEL_SIDE
    suited = (sizes >= 1).int() + (sizes >= 2)
    pooled = table.new_empty(len(table), levels[0].shape[1], side, side)
    # On a CPU, torchvision pools on one thread.
    count = torch.get_num_threads() if table.is_cpu else 1
    with ThreadPoolExecutor(count) as threads:
        each = threads.map if table.is_cpu else map
        for index, maps in enumerate(levels):
            parts = torch.where(suited == index)[0].tensor_split(count)
            scale = 1 / STRIDES[index]
            align = partial(
                ops.roi_align, maps, output_size=side, spatial_scale=scale, aligned=True
            )
            found = each(align, [table[rows, :5] for rows in parts])
            for rows, features in zip(parts, found, strict=True):
                pooled.index_copy_(0, rows, features)
    return pooled


class Proposer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.p6, self.p7 = (
            convolution(*checkpoint.take_layer(f"top_block.{name}"), 2) for name in ("p6", "p7")
        )
        names = checkpoint.numbered("bbox_tower.{}")
        self.tower = [
            (convolution(*checkpoint.take_layer(mix)), checkpoint.take_layer(norm))
            for mix, norm in zip(names[::3], names[1::3], strict=True)
        ]
        outputs = zip(*map(checkpoint.take_layer, ("bbox_pred", "agn_hm")), strict=True)
        weight, bias = map(torch.cat, outputs)
        self.read = convolution(weight, bias)
        self.scales = [checkpoint.take(f"scales.{index}.scale") for index in range(len(STRIDES))]

    def __call__(self, levels: list[Tensor]) -> Tensor:
        p6 = self.p6(levels[-1])
        levels = [*levels, p6, self.p7(p6.relu())]
        table = torch.cat(list(map(self._best, levels, STRIDES, self.scales)))
        # A final score is at most the root of this one, and a box only suppresses worse ones.
        return suppress(table[table[:, 5] > THRESHOLD**2], PROPOSAL_OVERLAP)

    def _best(self, maps: Tensor, stride: int, scale: Tensor) -> Tensor:
        for mix, norm in self.tower:
            maps = functional.group_norm(mix(maps), GROUPS, *norm).relu_()
        cells = finite(self.read(maps).float()).flatten(2).mT
        heat, places = cells[..., 4:].sigmoid().topk(min(PER_LEVEL, cells.shape[1]), dim=1)
        reach = (cells.take_along_dim(places, 1)[..., :4] * scale).relu() * stride
        width = maps.shape[-1]
        centres = torch.cat([places % width, places // width], -1) * stride + stride // 2
        low = centres - reach[..., :2]
        high = torch.maximum(centres + reach[..., 2:], low + SMALLEST_SIDE)
        frames = torch.arange(len(maps), device=maps.device)[:, None, None].expand_as(heat)
        return torch.cat([frames, low, high, heat.sqrt()], -1).flatten(0, 1)


class Stage:
    def __init__(self, checkpoint: Checkpoint, index: int) -> None:
        head, predictor = f"box_head.{index}", f"box_predictor.{index}"
        self.first, self.second, self.classify, self.hidden, self.regress = (
            dense(*checkpoint.take_layer(name))
            for name in (
                f"{head}.fc1",
                f"{head}.fc2",
                f"{predictor}.cls_score",
                f"{predictor}.bbox_pred.0",
                f"{predictor}.bbox_pred.2",
            )
        )
        self.shift, self.growth = STEP_SCALES[index]

    def __call__(self, pooled: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """Better boxes, and the probability that each holds an object."""
        state = self.second(self.first(pooled.flatten(1)).relu_()).relu_()
        steps = self.regress(self.hidden(state).relu_()).float()
        sizes = boxes[:, 2:] - boxes[:, :2]
        centres = steps[:, :2] / self.shift * sizes + (boxes[:, :2] + sizes / 2)
        halves = (steps[:, 2:] / self.growth).clamp(max=LARGEST_GROWTH).exp() * sizes / 2
        moved = torch.cat([centres - halves, centres + halves], 1)
        return moved, self.classify(state).float().softmax(1)[:, 0]


class Cascade:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.stages = [Stage(checkpoint, index) for index in range(len(STEP_SCALES))]

    def __call__(self, levels: list[Tensor], table: Tensor, height: int, width: int) -> Tensor:
        """A box's score is the geometric mean of its proposal's and of the stages' average."""
        total = torch.zeros_like(table[:, 5])
        for done, stage in enumerate(self.stages, 1):
            if not len(table):
                return table
            parts = table.split(PER_FRAME if table.is_cpu else len(table))
            judged = [stage(pool(levels, part, POOLED_SIDE), part[:, 1:5]) for part in parts]
            boxes, probability = map(torch.cat, zip(*judged, strict=True))
            table[:, 1:5] = ops.clip_boxes_to_image(boxes, (height, width))
            total += probability
            # What the score would be if the stages still to come were all certain.
            best = ((total + (len(self.stages) - done)) / len(self.stages) * table[:, 5]).sqrt()
            (hopeful,) = torch.where(finite(best) > THRESHOLD)
            table, total = table[hopeful], total[hopeful]
        table[:, 5] = best[hopeful]
        table = suppress(table, FINAL_OVERLAP)
        return table[(table[:, 3:5] > table[:, 1:3]).all(1)]
