"""VBench's test of whether a video moves (`dynamic_degree.py` at 45e79ec)."""

import torch
from torch import Tensor


def peak_flow(flow: Tensor, share: float = 0.05) -> Tensor:
    """... x 2 x H x W flow to the mean of its largest lengths, in pixels."""
    lengths = torch.hypot(*flow.unbind(-3)).flatten(-2)
    return lengths.topk(max(1, int(share * lengths.shape[-1])), sorted=False).values.mean(-1)


def is_dynamic(peaks: Tensor, short_side: int) -> Tensor:
    """Whether enough of the n - 1 peak flows between n sampled frames pass the threshold."""
    needed = round((peaks.shape[-1] + 1) / 4)
    return (peaks > 6 * short_side / 256).sum(-1) >= max(needed, peaks.shape[-1] == 0)
