"""A seeded GRiT that finds a handful of boxes, and writes real words for them."""

import json
import math
import re
import zlib

import torch

from support.reference import FOLDER

TEXT = "roi_heads.text_decoder.textual."
HEAD = "proposal_generator.centernet_head."
NAME, END, CAPTION = 101, 102, 104
# person, car, dog, cat, bird, horse, train, boat
NOUNS = [2711, 2482, 3899, 4937, 4743, 3586, 3345, 4049]
# red, blue, green, white, black, a, the, on, with, small, covered, ##s, a comma, an apostrophe
OTHERS = [2417, 2630, 2665, 2317, 2304, 1037, 1996, 2006, 2007, 2235, 3139, 2015, 1010, 1005]
REDUCED_TEXT = {768: 128, 3072: 128, 256: 32, 30522: 5000, 1024: 40}
REDUCED_REST = {768: 32, 2304: 96, 3072: 64, 64: 16, 256: 32, 12544: 1568, 1024: 64}
LEFT_OUT = r"blocks\.(?![01]\.)|layer\.(?![01]\.)"
# By `full`. These decide how many proposals and how many boxes pass.
HEAT = {False: -3.6, True: -2.0}
OBJECTNESS = {False: 0.0, True: -0.7}


def shapes(full):
    listed = json.loads((FOLDER / "vbench/grit_tensor_shapes.json").read_text())["tensors"]
    made = {
        pattern.format(number): shape
        for pattern, shape, *numbers in listed
        for number in (numbers[0] if numbers else [0])
    }
    if full:
        return made
    for axis in "hw":  # Of the two blocks kept, the second is global.
        made[f"backbone.bottom_up.blocks.1.attn.rel_pos_{axis}"] = [127, 64]
    return {
        name: [(REDUCED_TEXT if name.startswith(TEXT) else REDUCED_REST).get(n, n) for n in shape]
        for name, shape in made.items()
        if not re.search(LEFT_OUT, name)
    }


def _draw(name, shape):
    """As `seeded.fill`, but quick. Uniform, since torch's normal values vary with the processor."""
    generator = torch.Generator().manual_seed(zlib.crc32(name.encode()))
    values = torch.rand(shape, generator=generator).sub_(0.5).mul_(math.sqrt(12))
    if len(shape) > 1:
        return values.div_(math.sqrt(math.prod(shape[1:])))
    return name.endswith((".weight", ".scale")) + 0.1 * values


def _boxes(made, full):
    made["backbone.bottom_up.pos_embed"] *= 100 if full else 20
    made[f"{HEAD}bbox_pred.bias"] += 12
    made[f"{HEAD}bbox_pred.weight"] *= 2
    for name, tensor in made.items():
        # These read rectified values, whose mean would otherwise outweigh the picture.
        if name.endswith(("agn_hm.weight", "cls_score.weight")):
            tensor -= tensor.mean(1, keepdim=True)
            tensor *= 2
        if name.endswith("cls_score.bias"):
            tensor[0] += OBJECTNESS[full]
        if name.endswith("bbox_pred.2.weight"):
            tensor *= 2
    made[f"{HEAD}agn_hm.bias"] += HEAT[full]


def _words(made, full):
    """Three channels say: write a noun, write another word, and stop."""
    words, positions = (made[f"{TEXT}embedding.{part}.weight"] for part in ("words", "positions"))
    words[:, :3], positions[:, :3] = 0, 0
    words[[NAME, END, CAPTION]] *= 0.1
    words[NAME, 0], words[CAPTION, 1], words[END, 2] = 1, 1, 1.5 if full else 2
    words[NOUNS, 0], words[NOUNS, 2], words[OTHERS, 1] = 0.4, 0.5, 0.4
    positions *= 0.6
    positions[:, 2] = 0.03 * torch.arange(len(positions)).clamp(max=20)
    words *= 3
    positions *= 3
    made[f"{TEXT}output.weight"] = words
    made[f"{TEXT}output.bias"][:] = -60
    made[f"{TEXT}output.bias"][[END, *NOUNS, *OTHERS]] = 0
    for name, tensor in made.items():
        if re.search(r"\.layer\..*(output\.dense|LayerNorm\.bias)", name):
            tensor *= (0.8 if "attention.output.dense.weight" in name else 0.3) / (1 + full)
        if name.endswith("self.query.weight"):
            tensor *= 3


def tensors(full=False):
    """In float16 and with the word table under two names, as in the official file."""
    made = {name: _draw(name, shape) for name, shape in shapes(full).items()}
    _boxes(made, full)
    _words(made, full)
    made = {name: tensor.half() for name, tensor in made.items()}
    return made | {f"{TEXT}output.weight": made[f"{TEXT}embedding.words.weight"]}
