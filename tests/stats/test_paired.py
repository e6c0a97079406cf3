import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from kinemetric.stats.intervals import Sample, harmonic_mean, percentiles, resample, weighted_mean
from kinemetric.stats.paired import differences, p_values, prompts_needed
from support.scores import simulated


def sample(values):
    values = np.reshape(values, (len(values), -1)).astype(float)
    groups = np.arange(len(values)).repeat(values.shape[1])
    return Sample(weighted_mean, values.ravel(), np.ones(values.size), groups)


def pair(first, second, seed=0):
    return differences([sample(first), sample(second)], len(first), seed)[0, 1]


def rates(prompts, trials):
    """Coverage of a model's mean and of a difference, and how often equal models differ."""
    generator = np.random.default_rng(0)
    worlds = [list(map(sample, simulated(generator, [1, 1, 0.7], prompts))) for _ in range(trials)]
    drawn = resample([world[0] for world in worlds], seed=0)
    found = []
    for seed, world in enumerate(worlds):
        low, high = percentiles(drawn[world[0]], prompts)
        equal, unequal, _ = differences(world, prompts, seed).values()
        alarm = p_values([equal])[0, 1] <= 0.05
        found.append((low < 1 < high, unequal.ci_low < 0.3 < unequal.ci_high, alarm))
    return np.mean(found, 0)


def test_at_75_prompts_intervals_cover_and_equal_models_rarely_differ():
    own, paired, alarms = rates(75, 1500)
    assert 0.93 <= own <= 0.97
    assert 0.93 <= paired <= 0.97
    assert 0.035 < alarms <= 0.06


def test_at_5_prompts_intervals_are_too_narrow_and_nothing_differs():
    own, paired, alarms = rates(5, 500)
    assert 0.87 < own < 0.95
    assert 0.87 < paired < 0.95
    assert alarms == 0
    assert p_values([pair(np.arange(5) + 100, np.arange(5))]).tolist() == [[1 / 16, 1 / 16]]


@pytest.mark.parametrize(("prompts", "tolerance"), [(9, 1e-12), (40, 0.025)])
def test_the_p_value_is_scipys(prompts, tolerance):
    a, b = simulated(np.random.default_rng(1), [0.2, 0], prompts)
    wanted = stats.permutation_test(
        ((a - b).mean(1),), np.mean, permutation_type="samples", rng=0
    ).pvalue
    assert p_values([pair(a, b)])[0] == pytest.approx([wanted, wanted], abs=tolerance)


def test_the_correction_is_sidaks_for_unrelated_tests_and_nothing_for_copies():
    generator = np.random.default_rng(3)
    family = [pair(*simulated(generator, [0, 0], 300)) for _ in range(8)]
    own, adjusted = p_values(family).min(0)
    assert adjusted == pytest.approx(1 - (1 - own) ** 8, abs=0.04)
    assert p_values(family[:1] * 8)[:, 1] == pytest.approx(p_values(family[:1])[0, 0])


@pytest.mark.parametrize("mean", [weighted_mean, harmonic_mean])
def test_sums_per_prompt_give_what_the_aggregate_itself_gives(mean):
    generator = np.random.default_rng(0)
    arrays = [(*generator.uniform(1, 9, (2, 40)), generator.integers(20, size=40)) for _ in "abc"]
    quick, plain = (
        differences([Sample(aggregate, *each) for each in arrays], 20, 0).values()
        for aggregate in (mean, lambda values, weights: mean(values, weights))
    )
    for a, b in zip(quick, plain, strict=True):
        assert a.prompts < 20
        # A harmonic mean's spread is taken among the reciprocals.
        b = b if mean is weighted_mean else replace(b, spread=a.spread)
        np.testing.assert_allclose(
            np.hstack([*vars(a).values()]), np.hstack([*vars(b).values()]), atol=1e-6
        )


def test_more_videos_of_one_model_do_not_blunt_the_test():
    a, b = simulated(np.random.default_rng(0), [0.2, 0], 30, each=1)
    assert p_values([pair(a.repeat(5, 1), b)]) == pytest.approx(p_values([pair(a, b)]))


def test_one_prompt_gives_no_interval_and_identical_models_no_difference():
    alone = pair([[3, 4]], [[1, 2]])
    assert alone.value == 2
    assert np.isnan([alone.ci_low, alone.ci_high, *p_values([alone])[0]]).all()
    values = np.random.default_rng(0).random((30, 3))
    same = pair(values, values[:, ::-1])
    assert (same.value, same.above, p_values([same])[0, 1]) == (0, 0.5, 1)
    assert prompts_needed(same.value, same.spread, 1) == math.inf


@pytest.mark.parametrize("gap", [0.3, 0.9])
def test_the_prompts_needed_find_the_difference_about_four_times_in_five(gap):
    generator = np.random.default_rng(0)
    needed = int(prompts_needed(gap, pair(*simulated(generator, [gap, 0], 1000)).spread, 1))
    found = [p_values([pair(*simulated(generator, [gap, 0], needed))])[0, 1] for _ in range(250)]
    assert 0.73 < np.mean(np.array(found) <= 0.05) < 0.92
