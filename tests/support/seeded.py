"""Whole networks, with each tensor drawn from a generator seeded by its name."""

import functools
import importlib
import json
import math
import zlib

import numpy as np
import torch

from kinemetric.networks import checkpoint, weights
from support.reference import FOLDER

_read_tensors = checkpoint.read_tensors


def fill(shapes, gain=1.0):
    """The recipe that the reference files state."""
    made = {}
    for name, shape in shapes.items():
        values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(tuple(shape))
        if len(shape) > 1:
            values = values * gain / math.sqrt(math.prod(shape[1:]))
        else:
            values = name.endswith((".weight", "running_var")) + 0.1 * values
        made[name] = torch.as_tensor(values).float()
    return made


def shapes_of(build):
    with torch.device("meta"):
        return {name: tensor.shape for name, tensor in build().state_dict().items()}


def _squeezenet():
    from torchvision.models import squeezenet1_1

    return fill(shapes_of(squeezenet1_1), math.sqrt(2))


def _mobilenet():
    import timm

    return fill(shapes_of(lambda: timm.create_model("mobilenetv3_small_100")))


def _dover():
    return fill(json.loads((FOLDER / "editing/dover_tensor_shapes.json").read_text())["tensors"])


def _cotracker(**version):
    from cotracker.models.build_cotracker import build_cotracker

    made = fill(shapes_of(lambda: build_cotracker(**version)))
    # Steps of a pixel or so keep the iteration stable, as in the trained model.
    for part in ("weight", "bias"):
        made[f"updateformer.flow_head.{part}"][:2] *= 0.05
    if version.get("v2"):
        # These read sines of up to 1,000 radians a pixel, which random weights make chaotic.
        made["updateformer.input_transform.weight"][:, :130] *= 0.01
    # Around the threshold, so that some points are visible and some are not.
    for name in ("updateformer.vis_conf_head.bias", "vis_predictor.0.bias"):
        if name in made:
            made[name] += 1
    return made


MAKERS = {
    "squeezenet1_1": _squeezenet,
    "lpips_squeeze": lambda: _read_tensors(weights.LPIPS_HEADS),
    "mobilenetv3_small": _mobilenet,
    "dover": _dover,
    "cotracker2": functools.partial(_cotracker, v2=True, window_len=8),
    "cotracker3": functools.partial(_cotracker, window_len=60),
}


def make(record, full):
    if record.name in MAKERS:
        return MAKERS[record.name]()
    return importlib.import_module(f"support.networks.{record.name}").tensors(full)


kept = functools.cache(make)


def tensors(record, full=False):
    """With `full`, a network that tests run reduced has its official size."""
    return kept(record, full)
