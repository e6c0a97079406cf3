"""GRiT-B (Wu et al., 2022) as VBench runs it: it finds boxes, and writes a text for each."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.grit.backbone import Backbone
from kinemetric.networks.grit.boxes import Cascade, Proposer, pool
from kinemetric.networks.grit.text import Decoder
from kinemetric.networks.weights import Weights

REGION_SIDE = 14
CPU_PIXELS, GPU_PIXELS = 2**18, 2**24
# A box's keys and values take 9 MB.
CPU_BOXES, GPU_BOXES = 32, 256
# VBench's class lists the text decoder a second time, which a file saved from it would repeat.
PART = r"(?!pixel_|roi_heads\.(mask_head|text_decoder_det)\.)"
RENAMES = {
    r"^(backbone\.(bottom_up\.)?|proposal_generator\.centernet_head\.|roi_heads\.)": "",
    r"^text_decoder\.textual\.(transformer\.)?": "",
}


class Region(NamedTuple):
    box: list[float]
    texts: list[str]
    score: float
    """The geometric mean of the box's score and its last text's."""


class Grit:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device, PART, RENAMES) as checkpoint:
            self.backbone = Backbone(checkpoint)
            self.proposer = Proposer(checkpoint)
            self.cascade = Cascade(checkpoint)
            self.decoder = Decoder(checkpoint)

    def __call__(self, images: Sequence[Tensor], tasks: Sequence[int]) -> list[list[Region]]:
        """Normalised 1 x 3 x H x W images to their regions, by falling score of the box alone.

        The boxes do not depend on the task, which is the token that a text starts from.
        """
        height, width = images[0].shape[-2:]
        pixels, boxes = (CPU_PIXELS, CPU_BOXES) if images[0].is_cpu else (GPU_PIXELS, GPU_BOXES)
        step = max(1, pixels // (height * width))
        found: list[list[float]] = []
        written: list[tuple[list[str], float]] = []
        waiting: list[Tensor] = []
        # One for all batches, since fresh memory is slow to touch.
        cache = images[0].new_empty(0)
        for first in range(0, len(images), step):
            levels = self.backbone(torch.cat(list(images[first : first + step])))
            proposals = self.proposer(levels)
            levels = [maps.float().contiguous() for maps in levels]
            table = self.cascade(levels, proposals, height, width)
            found += [[first + frame, *rest] for frame, *rest in table.tolist()]
            waiting.append(pool(levels, table, REGION_SIDE).flatten(2).mT)
            # Boxes wait for those of later frames, so that the decoder's batches are full.
            last = first + step >= len(images)
            if len(found) - len(written) >= (1 if last else boxes):
                waiting = list(torch.cat(waiting).split(boxes))
                while waiting and (last or len(waiting[0]) == boxes):
                    written += self.decoder(waiting.pop(0), tasks, cache)
        regions: list[list[Region]] = [[] for _ in images]
        for (frame, *box, score), (texts, likelihood) in zip(found, written, strict=True):
            regions[int(frame)].append(Region(box, texts, (score * likelihood) ** 0.5))
        return regions
