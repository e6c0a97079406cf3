"""How far the later chunks of a video lie from its first."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


def drift_weights(chunks: int, weights: str = "linear") -> Tensor:
    """The weights of chunks 2..N: N - i + 1, or its logarithm."""
    if weights not in ("linear", "log"):
        raise ValueError(f"weights must be 'linear' or 'log', not {weights!r}")
    countdown = torch.arange(chunks - 1, 0, -1, dtype=torch.float64)
    return countdown.log() if weights == "log" else countdown


def drift_error(scores: Tensor | Sequence[float], weights: str = "linear") -> Tensor:
    """Video Drift Error of ... x N chunk scores (LV-Bench, `vde.py` at a8cb31d).

    The sum is not divided by the weights, and is infinite where the first chunk scores 0.
    """
    scores = torch.as_tensor(scores)
    scores = scores if scores.is_floating_point() else scores.float()
    first = scores[..., :1]
    deviations = (scores[..., 1:] - first).abs() / first
    deviations = deviations * drift_weights(scores.shape[-1], weights).to(deviations)
    return deviations.masked_fill(first == 0, math.inf).sum(-1)


def anchored_similarity(features: Tensor) -> Tensor:
    """N x L x D features of N chunks to each chunk's similarity with the first, in 0..1.

    A chunk is the mean of its unit features, so that jitter within it does not count as drift.
    """
    centres = functional.normalize(functional.normalize(features, dim=-1).mean(1), dim=-1)
    # 1 - |a - b|² / 2 is the cosine of unit vectors, and is exactly 1 for equal ones.
    return (1 - (centres - centres[0]).square().sum(-1) / 2).clamp(min=0)
