"""Tag2Text, scaled so that a frame has a few tags and a caption of its own, of varying length."""

import json
import math
import re
import zlib

import torch

from kinemetric.networks.bert import END
from support.reference import FOLDER

NARROW_BERT = {768: 48, 3072: 96, 1024: 128}


def _narrow(name, shape):
    if name.endswith("bias_table"):
        return [shape[0], shape[1] // 4]
    if name.startswith("visual_encoder"):
        return [size if size % 128 else size // 8 for size in shape]
    return [NARROW_BERT.get(size, size) for size in shape]


def shapes(full):
    stored = json.loads((FOLDER / "vbench/tag2text_swin_tensor_shapes.json").read_text())
    found = {}
    for name, entry in stored["tensors"].items():
        if isinstance(entry, list):
            found[name] = entry
            continue
        for number in range(entry["count"] if full else min(entry["count"], 3)):
            found |= {f"{name}.{number}.{key}": shape for key, shape in entry["each"].items()}
    return found if full else {name: _narrow(name, shape) for name, shape in found.items()}


def tied_to(name):
    name = name.replace("vision_multi", "tag_encoder").replace("decoder.bias", "bias")
    return name.replace("cls.predictions.decoder", "bert.embeddings.word_embeddings")


def _draw(name, shape):
    values = torch.randn(shape, generator=torch.Generator().manual_seed(zlib.crc32(name.encode())))
    if len(shape) == 1:
        return values.mul_(0.02).add_(name.endswith("weight"))
    if re.search(r"embeddings|label_embed|bias_table|fc\.b", name):
        return values
    # Sharp attention and small steps keep a deep BERT's tokens apart.
    gain = 2 if "self.query" in name else 0.4 if "output.dense" in name else 1
    return values.mul_(gain / math.sqrt(math.prod(shape[1:]) if name != "fc.W" else shape[-1]))


def tensors(full=False):
    made = {}
    for name, shape in shapes(full).items():
        made[name] = made[tied_to(name)] if tied_to(name) in made else _draw(name, shape)
    made["fc.W"] *= 4
    made["fc.b"].mul_(0.1).sub_(10)
    # Two of the tags that VBench drops are always found.
    made["fc.b"][0, [127, 3351]] = 20
    words = made["text_decoder.bert.embeddings.word_embeddings.weight"]
    width = words.shape[1]
    words *= 4 / math.sqrt(width)
    positions = made["text_decoder.bert.embeddings.position_embeddings.weight"]
    positions *= 4 / math.sqrt(width)
    # The first channel counts the position, and raises the odds of the end.
    positions[:, 0] = (torch.arange(len(positions)) / 8).clamp(max=2)
    made["text_decoder.cls.predictions.transform.dense.weight"][0, 0] = 1
    words[END] = 0
    words[END, 0] = 3
    made["text_decoder.cls.predictions.bias"][END] = 14 if full else 9
    return made
