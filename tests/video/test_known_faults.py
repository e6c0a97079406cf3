import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemetric.video import faults
from support.videos import carphone

NUMBERED = np.arange(12, dtype=np.uint8)[:, None, None, None] * np.ones((2, 2, 3), np.uint8)
seeds = st.integers(0, 99)


def order(frames):
    return frames[:, 0, 0, 0].astype(int)


@given(st.integers(0, 11), seeds)
def test_a_dropped_frame_leaves_the_one_before_on_show(count, seed):
    shown = order(faults.drop(NUMBERED, count, seed))
    lost = np.flatnonzero(shown != np.arange(12))
    assert (shown[0], len(lost)) == (0, count)
    assert (shown[lost] == shown[lost - 1]).all()


@given(st.integers(1, 12), seeds)
def test_a_shuffle_keeps_each_frame_in_its_run(span, seed):
    shown = order(faults.shuffle(NUMBERED, span, seed))
    assert sorted(shown) == list(range(12))
    assert (shown // span == np.arange(12) // span).all()


@given(st.integers(0, 11))
def test_cuts_are_as_many_as_asked_for(count):
    shown = order(faults.cut(NUMBERED, NUMBERED + 100, count))
    assert (shown % 100 == np.arange(12)).all()
    assert np.count_nonzero(np.diff(shown // 100)) == count


@pytest.mark.parametrize("fault", [faults.drop, faults.shuffle, faults.grain])
def test_the_seed_decides_a_random_fault(fault):
    first, again, other = (fault(NUMBERED, 6, seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_compression_repeats_and_loses_more_at_a_higher_rate_factor():
    clip = carphone()[:48:4]
    coded = [faults.compress(clip, crf) for crf in (10, 30, 46, 30, 30)]
    errors = [np.abs(each.astype(int) - clip).mean() for each in coded]
    assert 0 < errors[0] < 3 < errors[1] < errors[2]
    assert all(np.array_equal(coded[1], each) for each in coded[3:])
