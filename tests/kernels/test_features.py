import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d

from kinemetric import kernels
from support.videos import carphone

DEVICES = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
CALLS = {
    "consistency": [(9, 8)],
    "anchored_similarity": [(4, 3, 8)],
    "drift_error": [(10,)],
    "linear_score": [(9, 8), (9,)],
    "preference": [(9, 8), (3, 2, 8)],
    "peak_flow": [(3, 2, 16, 16)],
    "sharpness": [(2, 16, 24)],
    "dover_fusion": [(3,), (3,)],
    "motion_fidelity": [(5, 4, 2)] * 2,
    "perceptual_distance": [(2, 4, 5, 5), (2, 4, 5, 5), (4,)],
    "psnr": [(3,)],
    "ssim_map": [(1, 3, 8, 9)] * 2,
}


@given(st.integers(0, 1000), st.integers(2, 20))
def test_consistency_is_bounded_and_a_still_video_scores_one(seed, frames):
    features = torch.randn(frames, 6, generator=torch.Generator().manual_seed(seed))
    terms = kernels.consistency(features)
    assert 0 <= terms.min() <= terms.max() <= 1
    assert kernels.consistency(features[[0] * frames]).tolist() == pytest.approx([1] * (frames - 1))


def test_preference_is_clips_softmax_over_each_pair():
    pairs = torch.tensor([[[2.0, 0], [0, 3.0]]])
    image = torch.tensor([[0.71, 0.70]])
    margin = 100 * 0.01 / math.hypot(0.71, 0.70)
    assert float(kernels.preference(image, pairs)) == pytest.approx(
        1 / (1 + math.exp(-margin)), 1e-4
    )


def test_sharpness_equals_the_papers_steps():
    grey = carphone()[0].mean(-1)
    shares = []
    for axis in (0, 1):
        steps = np.abs(np.diff(grey, axis=axis))
        blurred = np.abs(np.diff(uniform_filter1d(grey, 9, axis, mode="nearest"), axis=axis))
        shares.append(np.maximum(steps - blurred, 0).sum() / steps.sum())
    assert float(kernels.sharpness(torch.from_numpy(grey)[None])) == pytest.approx(min(shares))
    assert kernels.sharpness(torch.ones(1, 9, 9)) == 0


@pytest.mark.parametrize("device", ["meta", *DEVICES])
@pytest.mark.parametrize("name", CALLS)
def test_kernels_stay_on_their_device(name, device):
    generator = torch.Generator().manual_seed(0)
    inputs = [torch.rand(shape, generator=generator) for shape in CALLS[name]]
    wanted = getattr(kernels, name)(*inputs)
    found = getattr(kernels, name)(*(each.to(device) for each in inputs))
    assert (found.device.type, found.shape) == (device, wanted.shape)
    if device != "meta":
        torch.testing.assert_close(found.cpu(), wanted, atol=1e-4, rtol=1e-4)
