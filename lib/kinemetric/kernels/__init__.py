"""Tensor maths on any device: no files and no networks."""

from kinemetric.kernels.drift import anchored_similarity, drift_error, drift_weights
from kinemetric.kernels.features import (
    consistency,
    dover_fusion,
    frechet_distance,
    linear_score,
    perceptual_distance,
    preference,
)
from kinemetric.kernels.motion import is_dynamic, is_static, peak_flow
from kinemetric.kernels.pixels import psnr, sharpness, ssim_map
from kinemetric.kernels.tracks import coherence_loss, motion_fidelity

__all__ = [
    "anchored_similarity",
    "coherence_loss",
    "consistency",
    "dover_fusion",
    "drift_error",
    "drift_weights",
    "frechet_distance",
    "is_dynamic",
    "is_static",
    "linear_score",
    "motion_fidelity",
    "peak_flow",
    "perceptual_distance",
    "preference",
    "psnr",
    "sharpness",
    "ssim_map",
]
