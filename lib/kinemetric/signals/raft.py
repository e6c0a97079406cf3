"""How far the fastest parts of a frame move, by RAFT's flow."""

import torch
from torch import Tensor

from kinemetric import kernels
from kinemetric.networks import weights as table
from kinemetric.networks.correlation import CELL, pairs_at_once
from kinemetric.networks.raft import Raft
from kinemetric.networks.warm import warm
from kinemetric.signals.signal import FrameSignal, Measure
from kinemetric.video.clip import Pixels
from kinemetric.video.frame import Frame, floats, pixels
from kinemetric.video.resize import pad_to_multiple


def _peak_flow(name: str, share: float, backward: bool = False) -> FrameSignal:
    def load(device: torch.device) -> Measure:
        network = warm(Raft, table.RAFT, device)

        def images(frames: list[Pixels]) -> Tensor:
            stacked = torch.cat([floats(Frame(frame, device)) for frame in frames])
            return pad_to_multiple(2 * (stacked / 255) - 1, CELL)

        def measure(batch: list[tuple[Pixels, ...]]) -> Tensor:
            step = pairs_at_once(batch[0][0].shape, CELL, 1, device)
            peaks, known = [], dict[int, Tensor]()
            for start in range(0, len(batch), step):
                pairs = [pair[::-1] if backward else pair for pair in batch[start : start + step]]
                # A frame that is in two windows is the same array in both.
                frames = {id(frame): frame for pair in pairs for frame in pair}
                known = {key: known[key] for key in frames if key in known}
                if new := [frame for key, frame in frames.items() if key not in known]:
                    known.update(zip(map(id, new), network.features(images(new)), strict=True))
                source, target = (torch.stack([known[id(p[i])] for p in pairs]) for i in (0, 1))
                flow = network(images([first for first, _ in pairs]), source, target)
                peaks.append(kernels.peak_flow(flow, share))
            return torch.cat(peaks)

        return measure

    return FrameSignal(name=name, weights=(table.RAFT,), view=pixels, load=load, batched=True)


RAFT_PEAK_FLOW = _peak_flow("raft_peak_flow", 0.05)
RAFT_STATIC_FLOW = _peak_flow("raft_static_flow", 0.02)
RAFT_STATIC_FLOW_BACK = _peak_flow("raft_static_flow_back", 0.02, backward=True)
