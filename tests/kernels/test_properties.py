"""What holds of a kernel on any input."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from kinemetric import kernels

# The inputs that have a row for each item, those that all items share, and the range.
BATCHED = {
    "dover_fusion": ([(), ()], [], (0, 1)),
    "drift_error": ([(10,)], [], (0, math.inf)),
    "linear_score": ([(8,)], [(9,)], (-4, 4)),
    "peak_flow": ([(2, 9, 9)], [], (0, math.sqrt(2))),
    "perceptual_distance": ([(4, 5, 5)] * 2, [(4,)], (0, 4)),
    "preference": ([(8,)], [(3, 2, 8)], (0, 1)),
    "psnr": ([()], [], (0, 100)),
    "sharpness": ([(12, 14)], [], (0, 1)),
    "ssim_map": ([(3, 8, 9)] * 2, [], (-1, 1)),
}


def seeded(test):
    return settings(max_examples=10)(given(seed=st.integers(0, 10_000))(test))


def uniform(seed, *shapes):
    generator = torch.Generator().manual_seed(seed)
    return [torch.rand(shape, generator=generator, dtype=torch.float64) for shape in shapes]


@pytest.mark.parametrize("name", BATCHED)
@seeded
def test_batch_size_and_order_change_nothing_and_the_range_holds(name, seed):
    kernel, (own, common, (low, high)) = getattr(kernels, name), BATCHED[name]
    keys, *rows = uniform(seed, (7,), *((7, *shape) for shape in own))
    shared, order = uniform(seed + 1, *common), keys.argsort()
    whole = kernel(*rows, *shared)
    parts = [kernel(*(each[part] for each in rows), *shared) for part in order.split(1 + seed % 6)]
    torch.testing.assert_close(torch.cat(parts), whole[order])
    assert low <= whole.min() <= whole.max() <= high


@seeded
def test_the_order_of_points_and_of_a_sets_videos_changes_nothing(seed):
    keys, first, second, seen = uniform(seed, (9,), (6, 9, 2), (6, 9, 2), (6, 9))
    order, visible = keys.argsort(), seen > 0.3
    for kernel, other in ((kernels.motion_fidelity, second), (kernels.coherence_loss, visible)):
        torch.testing.assert_close(kernel(first[:, order], other[:, order]), kernel(first, other))
    assert -1 <= kernels.motion_fidelity(first, second) <= 1
    assert kernels.coherence_loss(first, visible) >= 0
    torch.testing.assert_close(
        kernels.frechet_distance(first[0, order], second[0]),
        kernels.frechet_distance(second[0], first[0]),
    )


@seeded
def test_a_still_video_has_no_drift_and_no_motion(seed):
    features, points = uniform(seed, (8,), (9, 2))
    similarity = kernels.anchored_similarity(features.expand(5, 3, 8))
    assert similarity.tolist() == [1] * 5
    assert kernels.drift_error(features[0].expand(10), "log") == 0
    assert kernels.coherence_loss(points.expand(6, 9, 2), torch.ones(6, 9)) == 0
    peaks = kernels.peak_flow(torch.zeros(2 + seed % 20, 2, 8, 8))
    assert kernels.is_static(peaks, peaks[0], 256)
    assert not kernels.is_dynamic(peaks, 256)
