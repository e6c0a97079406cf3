"""VBench's human action, by the `vbench` package's own function on seeded weights."""

import io
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import torch

from kinemetric.networks import weights
from support import seeded

# UMT's data sets import a function that NumPy 2 lacks, and never call it.
sys.modules.setdefault("numpy.lib.function_base", SimpleNamespace(disp=print))
from vbench import human_action  # noqa: E402


def run(model, video, prompt, device):
    """VBench builds and fills its model in every call: it is handed this one, and no tensors."""
    torch.save({}, nothing := io.BytesIO())
    nothing.seek(0)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(human_action, "create_model", return_value=model),
    ):
        # It reads the action from the file's name.
        named = Path(folder, f"{prompt}-0{Path(video).suffix}")
        named.symlink_to(Path(video).resolve())
        return human_action.human_action(nothing, [str(named)], device)


def scorers(device):
    model = human_action.vit_large_patch16_224(num_classes=400, all_frames=16, tubelet_size=1)
    tensors = seeded.tensors(weights.UMT_KINETICS, full=True)
    model.load_state_dict(tensors | {"pos_embed": model.pos_embed})
    model.to(device)
    return {"human_action": lambda video, entry: run(model, video, entry["prompt_en"], device)[0]}
