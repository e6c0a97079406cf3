"""Seeded one-head networks in place of the real checkpoints.

`python -m support.tiny ARGS` runs the `kinemetric` command on them.
"""

import math
import zlib
from pathlib import Path

import pytest
import torch

from kinemetric.networks import checkpoint, retinaface, trust_weights, weights
from kinemetric.remote import RemoteFile
from kinemetric.signals import trust
from support import seeded
from support.networks import nudenet_320

DINO_BLOCK = ("norm1.", "attn.qkv.", "attn.proj.", "norm2.", "mlp.fc1.", "mlp.fc2.")
CLIP_BLOCK = ("ln_1.", "attn.in_proj_", "attn.out_proj.", "ln_2.", "mlp.c_fc.", "mlp.c_proj.")


def _layer(name, *shape):
    return {f"{name}weight": shape, f"{name}bias": shape[:1]}


def _blocks(prefix, names, w, depth):
    shapes = [(w,), (3 * w, w), (w, w), (w,), (4 * w, w), (w, 4 * w)]
    return {
        key: size
        for index in range(depth)
        for name, shape in zip(names, shapes, strict=True)
        for key, size in _layer(f"{prefix}.{index}.{name}", *shape).items()
    }


def _dino(width=64, depth=2, patch=32):
    return {
        "cls_token": (1, 1, width),
        "pos_embed": (1, 1 + (224 // patch) ** 2, width),
        **_layer("patch_embed.proj.", width, 3, patch, patch),
        **_blocks("blocks", DINO_BLOCK, width, depth),
        **_layer("norm.", width),
    }


def _clip(width=64, depth=2, patch=32, text_width=64, embedding=32):
    return {
        "visual.conv1.weight": (width, 3, patch, patch),
        "visual.class_embedding": (width,),
        "visual.positional_embedding": (1 + (224 // patch) ** 2, width),
        **_layer("visual.ln_pre.", width),
        **_blocks("visual.transformer.resblocks", CLIP_BLOCK, width, depth),
        **_layer("visual.ln_post.", width),
        "visual.proj": (width, embedding),
        "token_embedding.weight": (49408, text_width),
        "positional_embedding": (77, text_width),
        **_blocks("transformer.resblocks", CLIP_BLOCK, text_width, min(depth, 12)),
        **_layer("ln_final.", text_width),
        "text_projection": (text_width, embedding),
        "logit_scale": (),
    }


SHAPES = {"dino": _dino, "clip": _clip, "laion": lambda width=32: _layer("", 1, width)}
OFFICIAL_SIZES = {
    "dino_b16": (768, 12, 16),
    "dino_s16": (384, 12, 16),
    "clip_b32": (768, 12, 32, 512, 512),
    "clip_l14": (1024, 24, 14, 768, 768),
    "laion_aesthetic": (768,),
    "laion_aesthetic_b32": (512,),
}


def tensors(record, full=False):
    if record.name not in OFFICIAL_SIZES:
        return seeded.tensors(record, full)
    shapes = SHAPES[record.name.partition("_")[0]](*OFFICIAL_SIZES[record.name] if full else ())
    made = {}
    for key, shape in shapes.items():
        generator = torch.Generator().manual_seed(zlib.crc32(f"{record.name}/{key}".encode()))
        made[key] = (0.02 if full else 0.1) * torch.randn(shape, generator=generator)
        if key == "bias" or (key.endswith("weight") and len(shape) == 1):
            made[key] += 1
        if key == "logit_scale":
            made[key].fill_(math.log(100))
    return made


def install(patch, real=(), full=False):
    """Weights are not fetched; prompts, vocabularies and other people's numbers still are."""
    named = vars(weights) | vars(trust_weights)
    records = [each for each in named.values() if isinstance(each, weights.Weights)]
    real = (*real, weights.LPIPS_HEADS, weights.BERT_VOCABULARY)
    unneeded = {each.file for each in records if each not in real}
    fetch = RemoteFile.fetch
    patch.setattr(checkpoint, "read_tensors", tensors)
    if not full:
        patch.setattr(retinaface, "SIDE", 256)
    if trust_weights.Q16 not in real:
        patch.setattr(trust_weights.Packed, "fetch", weights.Weights.fetch)
    if trust_weights.NUDENET not in real:
        patch.setattr(trust, "nudenet", nudenet_320.network)
        check = weights.Weights.check_code
        patch.setattr(
            weights.Weights, "check_code", lambda self: self is trust_weights.NUDENET or check(self)
        )
    patch.setattr(
        RemoteFile,
        "fetch",
        lambda self, *terms: Path(__file__) if self in unneeded else fetch(self, *terms),
    )


if __name__ == "__main__":
    from kinemetric.cli import main

    install(pytest.MonkeyPatch())
    main()
