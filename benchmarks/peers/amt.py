"""VBench's motion smoothness, by the `vbench` package's own function on seeded weights."""

import io
from pathlib import Path

import torch
import vbench
from vbench.motion_smoothness import MotionSmoothness, motion_smoothness

from kinemetric.networks import weights
from support import seeded

SETTINGS = Path(vbench.__file__).parent / "third_party/amt/cfgs/AMT-S.yaml"


def scorers(device):
    torch.save({"state_dict": seeded.tensors(weights.AMT, full=True)}, file := io.BytesIO())
    file.seek(0)
    # Given the string "cuda", VBench would scale frames by the card's memory.
    model = MotionSmoothness(SETTINGS, file, torch.device(device))
    return {
        "motion_smoothness": lambda video, entry: float(motion_smoothness(model, [str(video)])[0])
    }
