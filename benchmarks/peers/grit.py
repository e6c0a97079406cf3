"""The `vbench` package's four dimensions that read GRiT, on seeded weights.

They need detectron2, which is not on PyPI, and transformers.
"""

import importlib
import json
import math
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import torch
from transformers import BertTokenizer
from vbench.third_party.grit_model import DenseCaptioning

from kinemetric.networks import weights
from support import seeded

NAMING = ("object_class", "multiple_objects", "spatial_relationship")


def tokenizer(folder):
    """From the pinned vocabulary, where VBench would ask the hub."""
    ids = json.loads(weights.BERT_VOCABULARY.fetch().read_bytes())["model"]["vocab"]
    (folder / "vocab.txt").write_text("\n".join(sorted(ids, key=ids.get)), "utf-8")
    return BertTokenizer.from_pretrained(str(folder), do_lower_case=True)


def models(device, tensors):
    """The model that names boxes, and the one that also captions them."""
    naming, captioning = DenseCaptioning(device), DenseCaptioning(device)
    with tempfile.TemporaryDirectory() as folder:
        torch.save({"model": tensors}, path := f"{folder}/grit.pth")
        words = tokenizer(Path(folder))
        with mock.patch.object(BertTokenizer, "from_pretrained", return_value=words):
            naming.initialize_model_det(path)
            captioning.initialize_model(path)
    return naming, captioning


def score(dimension, model, device, video, entry):
    function = getattr(importlib.import_module(f"vbench.{dimension}"), dimension)
    task = entry | {"prompt": entry["prompt_en"], "video_list": [str(video)]}
    task["auxiliary_info"] = entry["auxiliary_info"][dimension]
    try:
        return float(function(model, [task], device)[0])
    except ZeroDivisionError:
        if dimension != "color":
            raise
        return math.nan  # Colour leaves out a video that never shows its object.


def scorers(device):
    device = torch.device(device)
    naming, captioning = models(device, seeded.tensors(weights.GRIT, full=True))
    chosen = dict.fromkeys(NAMING, naming) | {"color": captioning}
    return {name: partial(score, name, model, device) for name, model in chosen.items()}
