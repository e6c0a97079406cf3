"""How far a frame lies from the one that AMT puts between its neighbours."""

import torch
from torch import Tensor

from kinemetric.networks import weights as table
from kinemetric.networks.amt import MULTIPLE, Amt
from kinemetric.networks.correlation import pairs_at_once
from kinemetric.networks.warm import warm
from kinemetric.signals.signal import FrameSignal, Measure
from kinemetric.video.clip import Pixels
from kinemetric.video.frame import Frame, floats, pixels
from kinemetric.video.resize import pad_to_multiple


def _load(device: torch.device) -> Measure:
    network = warm(Amt, table.AMT, device)

    def errors(windows: list[tuple[Pixels, ...]]) -> Tensor:
        before, middle, after = (
            torch.cat([floats(Frame(window[i], device)) for window in windows]) for i in range(3)
        )
        made = network(*(pad_to_multiple(images / 255, MULTIPLE) for images in (before, after)))
        height, width = middle.shape[-2:]
        made = made.narrow(2, -height % MULTIPLE // 2, height).narrow(
            3, -width % MULTIPLE // 2, width
        )
        # VBench truncates to 8 bits.
        return ((made * 255).floor_() - middle).abs_().mean((1, 2, 3)) / 255

    def measure(batch: list[tuple[Pixels, ...]]) -> Tensor:
        step = pairs_at_once(batch[0][0].shape, MULTIPLE, 2, device)
        return torch.cat([errors(batch[i : i + step]) for i in range(0, len(batch), step)])

    return measure


AMT_MIDPOINT_ERROR = FrameSignal(
    name="amt_midpoint_error", weights=(table.AMT,), view=pixels, load=_load, batched=True
)
