import numpy as np
import pytest

import kinemetric
from support import reference
from support.videos import panning

DYNAMIC, SMOOTHNESS = "vbench.dynamic_degree~dis", "vbench.motion_smoothness~dis"


def values(videos, metric):
    return kinemetric.score(videos, metric).scores["value"].tolist()


@pytest.mark.parametrize("size", [(128, 160), (512, 400)])
def test_a_pan_is_measured_in_pixels_and_meets_the_threshold_at_its_place(size):
    slow, fast = (round(speed * min(size) / 256) for speed in (4, 8))
    result = kinemetric.score({s: panning(5, 0, *size, speed=s) for s in (slow, fast)}, DYNAMIC)
    assert result.scores["value"].tolist() == [0, 1]
    peaks = result.curves.groupby("model", sort=False)["value"].mean()
    assert peaks.tolist() == pytest.approx([slow, fast], rel=0.1)


def test_a_still_statue_before_a_plain_flickering_wall_does_not_move():
    clips = [reference.clip(name) for name in reference.NAMES[:2]]
    assert values(clips, DYNAMIC) == [0, 1]


def test_steady_motion_is_smooth_and_jerky_motion_is_not():
    steady = panning(13, height=96, width=128, speed=3)
    jerky = steady[[0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12]]
    smooth, rough, still = values([steady, jerky, steady[[0] * 13]], SMOOTHNESS)
    assert still == 1
    assert 1 - smooth < (1 - rough) / 5


@pytest.mark.parametrize("size", [(1, 1), (2, 31), (17, 5)])
def test_very_small_frames_are_scored(size):
    frames = np.random.default_rng(0).integers(256, size=(4, *size, 3), dtype=np.uint8)
    assert np.isfinite(values(frames, [DYNAMIC, SMOOTHNESS])).all()
