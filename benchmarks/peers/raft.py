"""VBench's dynamic degree, by the `vbench` package's own function on seeded weights."""

import io

import torch
from easydict import EasyDict
from vbench.dynamic_degree import DynamicDegree, dynamic_degree

from kinemetric.networks import weights
from support import seeded


def scorers(device):
    torch.save(seeded.tensors(weights.RAFT, full=True), file := io.BytesIO())
    file.seek(0)
    settings = EasyDict(model=file, small=False, mixed_precision=False, alternate_corr=False)
    model = DynamicDegree(settings, torch.device(device))
    return {"dynamic_degree": lambda video, entry: float(dynamic_degree(model, [str(video)])[0])}
