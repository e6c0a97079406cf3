"""Seeded checkpoints of hundreds of millions of values, for which `seeded.fill` is too slow."""

import json
import math
import re
import zlib

import torch

from support.reference import FOLDER


def draw(shapes):
    """As `seeded.fill`, but uniform. `{3}` in a name stands for blocks 0, 1 and 2."""
    made = {}
    for pattern, shape in shapes.items():
        count = re.search(r"\{(\d+)\}", pattern)
        names = [pattern.replace(count[0], str(i)) for i in range(int(count[1]))] if count else []
        for name in names or [pattern]:
            generator = torch.Generator().manual_seed(zlib.crc32(name.encode()))
            values = torch.rand(shape, generator=generator).sub_(0.5)
            if len(shape) > 1:
                made[name] = values.mul_(math.sqrt(12 / math.prod(shape[1:])))
            else:
                made[name] = name.endswith((".weight", "running_var")) + 0.3 * values
    return made


def stored(name, full):
    """From the shapes of upstream's model, at its official size or reduced."""
    shapes = json.loads((FOLDER / "vbench" / f"{name}_shapes.json").read_text())
    return draw(shapes["full" if full else "reduced"])
