"""AMT-S has one size."""

import json

from support.reference import FOLDER
from support.seeded import fill


def tensors(full=False):
    made = fill(json.loads((FOLDER / "vbench/amt_s_shapes.json").read_text()))
    for key, tensor in made.items():
        if key.endswith(".weight") and tensor.ndim == 1:
            tensor *= 0.25  # The slopes of the PReLUs.
    for number in (2, 3, 4):
        made[f"decoder{number}.convblock.2.weight"][:, :4] *= 0.3
        made[f"update{number}.flow_head.2.weight"] *= 0.3
    # The frame is then mostly its neighbours, moved by a few pixels, and is seldom clipped.
    made["decoder1.convblock.2.weight"][:, 15:] *= 0.05
    made["decoder1.convblock.2.bias"][15:] *= 0.05
    for part in ("weight", "bias"):
        made[f"comb_block.2.{part}"] *= 0.05
    return made
