"""UMT for retrieval. Reduced, it has a few blocks of an eighth of the width."""

import re

from support import drawn, seeded
from support.reference import expected


def tensors(full=False, name="umt", depth=24):
    shapes = expected(name, "chronomagic")["tensors"]
    if not full:
        return seeded.fill(shapes)
    # By a reduced block, those that it stands for. The last five of BERT's also read the video.
    stands_for = {"blocks.0": range(depth), "layer.0": range(19), "layer.3": range(19, 24)}
    grown = {}
    for key, shape in shapes.items():
        if block := re.search(r"(blocks|layer)\.\d+", key):
            for number in stands_for.get(block[0], ()):
                grown[key.replace(block[0], f"{block[1]}.{number}")] = [8 * n for n in shape]
        else:
            grown[key] = [8 * n if n in (128, 176) else n for n in shape]
    return drawn.draw(grown)
