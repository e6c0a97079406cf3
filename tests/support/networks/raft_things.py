"""RAFT has one size."""

import json

import torch

from support.reference import FOLDER
from support.seeded import fill


def tensors(full=False):
    made = fill(json.loads((FOLDER / "vbench/raft_things_shapes.json").read_text()))
    for key in made:
        if ".norm3." in key:
            made[key] = made[key.replace("norm3", "downsample.1")]
    made |= {key: torch.tensor(0) for key in made if key.endswith("num_batches_tracked")}
    # Small steps keep the iteration stable, and end in flows of a few pixels.
    made["module.update_block.flow_head.conv2.weight"] *= 0.0165
    made["module.update_block.flow_head.conv2.bias"] *= 0.003
    # So that the nine cells around a pixel do not weigh alike.
    made["module.update_block.mask.2.weight"] *= 30
    return made
