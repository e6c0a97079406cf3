"""In place of NudeNet's ONNX file: a seeded linear layer, with a box for each of 100 patches."""

import torch

from kinemetric.networks.transformer import patches
from support import drawn


def network(weights, device):
    weight = drawn.draw({"nudenet": (22, 3 * 32 * 32)})["nudenet"]

    def run(image):
        raw = patches(torch.from_numpy(image), 32).flatten(0, 2) @ weight.T
        return torch.cat([320 * raw[:, :4].sigmoid(), (raw[:, 4:] - 2).sigmoid()], 1).numpy()

    return run
