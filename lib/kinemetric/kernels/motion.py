"""VBench's tests of whether a video moves (`dynamic_degree.py`, `static_filter.py`, 45e79ec)."""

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


def is_static(peaks: Tensor, between_ends: Tensor, short_side: int) -> Tensor:
    """From the peak flows between all n frames, and the larger of those between the two ends."""
    allowed, threshold = round((peaks.shape[-1] + 1) / 8), 3 * short_side / 256
    return ((peaks > threshold).sum(-1) <= allowed) & (between_ends <= 2 * allowed * threshold)
