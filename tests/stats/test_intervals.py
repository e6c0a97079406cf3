import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kinemetric.results.summary import summarise
from kinemetric.stats.intervals import bootstrap_interval, weighted_mean
from kinemetric.suites.registry import METRICS


def interval(values, seed=0):
    count = len(values)
    return bootstrap_interval(
        weighted_mean, np.array(values), np.ones(count), np.arange(count), seed
    )


def summary(values, prompts, weights=1.0, signatures="s"):
    table = pd.DataFrame(
        {"value": values, "prompt": prompts, "weight": weights, "signature": signatures}
    )
    table = table.assign(
        model="m", metric="vde.subject", status="ok", video=table.index.astype(str)
    )
    return summarise(table, METRICS, seed=0)


def test_a_large_sample_agrees_with_scipy():
    values = np.random.default_rng(0).exponential(size=1000)
    wanted = stats.bootstrap((values,), np.mean, method="percentile", rng=0).confidence_interval
    assert interval(values) == pytest.approx(tuple(wanted), abs=0.006)


def test_eight_videos_cover_the_true_mean_about_as_often_as_claimed():
    samples = np.random.default_rng(0).normal(size=(600, 8))
    covered = [low < 0 < high for low, high in map(interval, samples)]
    assert 0.92 < np.mean(covered) < 0.98


def test_a_seed_repeats_and_one_video_has_no_interval():
    values = np.random.default_rng(0).normal(size=30)
    assert interval(values, 1) == interval(values, 1) != interval(values, 2)
    assert all(map(math.isnan, interval([0.5])))


def test_repeating_a_prompts_video_does_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=30)
    prompts = np.arange(30).astype(str)
    once, repeated, unlabelled = (
        (table["ci_high"] - table["ci_low"]).item()
        for table in (
            summary(values, prompts),
            summary(values.repeat(9), prompts.repeat(9)),
            summary(values.repeat(9), ""),
        )
    )
    assert repeated == pytest.approx(once, rel=0.15)
    assert unlabelled == pytest.approx(once / 3, rel=0.15)


def test_weights_count_and_unlike_signatures_stay_apart():
    found = summary([1.0, 0.0, 5.0], "", [3.0, 1.0, 1.0], ["s", "s", "t"])
    assert found["value"].tolist() == [0.75, 5]
