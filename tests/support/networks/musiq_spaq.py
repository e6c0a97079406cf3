"""The reduced MUSIQ has two narrow blocks and a narrow patch encoder."""

import json

from support.reference import FOLDER
from support.seeded import fill


def tensors(full=False):
    folded = json.loads((FOLDER / "vbench/musiq_spaq_shapes.json").read_text())
    shapes, depth = (folded["full"], 14) if full else (folded["reduced"], 2)
    made = fill({key.format(n): shape for key, shape in shapes.items() for n in range(depth)})
    # Places and sizes count as much as content, and scores lie in the middle of 0..100.
    made["transformer_encoder.posembed_input.position_emb"] *= 100
    made["transformer_encoder.scaleembed_input.scale_emb"] *= 10
    made["head.weight"] *= 15
    made["head.bias"] += 55
    return made
