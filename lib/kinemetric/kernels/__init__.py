"""Tensor maths on any device: no files and no networks."""

from kinemetric.kernels.drift import anchored_similarity, drift_error, drift_weights
from kinemetric.kernels.features import consistency, linear_score, preference
from kinemetric.kernels.motion import is_dynamic, peak_flow
from kinemetric.kernels.pixels import sharpness

__all__ = [
    "anchored_similarity",
    "consistency",
    "drift_error",
    "drift_weights",
    "is_dynamic",
    "linear_score",
    "peak_flow",
    "preference",
    "sharpness",
]
