"""RetinaFace (Deng et al., 2020) on ResNet-50, as VBench runs it.

VBench leaves it in training mode and passes one frame at a time. Each batch norm then uses that
frame's own statistics, and is an instance norm.
"""

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.maps import instance_norm, laid_out
from kinemetric.networks.weights import Weights

SIDE = 2048
LEAST_SCORE, MOST_OVERLAP = 0.7, 0.4
PARTS = ("body", "fpn", "ssh", "BboxHead", "ClassHead")
READ = r"(?!Landmark|.*(running_|num_batches))"
RENAMES = {r"conv(\d)\.weight": r"\1.0.weight", r"bn(\d)\.": r"\1.1.", r"\.conv1x1": ""}


class RetinaFace:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device, READ, RENAMES) as checkpoint:
            self.stages = [checkpoint.numbered(f"body.layer{n}.{{}}") for n in (1, 2, 3, 4)]
            keys = (key for part in PARTS for key in checkpoint.starting(part))
            tensors = {key: checkpoint.take(key) for key in keys}
        self.tensors = {k: laid_out(v) if v.ndim == 4 else v for k, v in tensors.items()}

    def __call__(self, image: Tensor) -> Tensor:
        """1 x 3 x H x W, normalised, to N x 4 corners, the likeliest first."""
        from torchvision.ops import box_convert, nms

        levels = [self._candidates(*each) for each in enumerate(self._pyramid(image))]
        boxes, scores = map(torch.cat, zip(*levels, strict=True))
        sure = scores > LEAST_SCORE
        boxes = box_convert(boxes[sure], "cxcywh", "xyxy")
        return boxes[nms(boxes, scores[sure], MOST_OVERLAP)]

    def _unit(self, name: str, x: Tensor, stride: int = 1) -> Tensor:
        kernel, weight, bias = (
            self.tensors[f"{name}.{n}"] for n in ("0.weight", "1.weight", "1.bias")
        )
        x = functional.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2)
        return instance_norm(x, weight, bias)

    def _pyramid(self, image: Tensor) -> list[Tensor]:
        unit, levels = self._unit, []
        x = functional.max_pool2d(unit("body.1", laid_out(image), 2).relu_(), 3, 2, 1)
        for stage, blocks in enumerate(self.stages):
            for number, name in enumerate(blocks):
                stride = 2 if stage and not number else 1
                inner = unit(f"{name}.2", unit(f"{name}.1", x).relu_(), stride).relu_()
                x = x if number else unit(f"{name}.downsample", x, stride)
                x = unit(f"{name}.3", inner).add_(x).relu_()
            levels += [unit(f"fpn.output{stage}", x).relu_()] if stage else []
        for level in (1, 0):
            coarser = functional.interpolate(levels[level + 1], levels[level].shape[2:])
            levels[level] = unit(f"fpn.merge{level + 1}", levels[level] + coarser).relu_()
        return levels

    def _candidates(self, level: int, x: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell has two square anchors."""
        unit, name = self._unit, f"ssh{level + 1}.conv"
        near = unit(f"{name}5X5_1", x).relu_()
        far = unit(f"{name}7x7_3", unit(f"{name}7X7_2", near).relu_())
        x = torch.cat([unit(f"{name}3X3", x), unit(f"{name}5X5_2", near), far], 1).relu_()
        offsets, logits = (
            functional.conv2d(x, self.tensors[f"{head}.weight"], self.tensors[f"{head}.bias"])[0]
            .permute(1, 2, 0)
            .unflatten(-1, (2, -1))
            .float()
            for head in (f"BboxHead.{level}", f"ClassHead.{level}")
        )
        across, down, two = (torch.arange(n, device=x.device) for n in (*x.shape[:1:-1], 2))
        cells = torch.stack(torch.meshgrid(across, down, indexing="xy"), -1)[:, :, None]
        sides = 16 * 4**level * (1 + two[:, None])
        centres = (cells + 0.5) * 8 * 2**level + 0.1 * offsets[..., :2] * sides
        boxes = torch.cat([centres, (0.2 * offsets[..., 2:]).exp() * sides], -1)
        return boxes.flatten(0, 2), logits.softmax(-1)[..., 1].flatten()
