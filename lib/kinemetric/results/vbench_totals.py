"""Quality, Semantic and Total, with intervals from one resampling of all the prompts."""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from kinemetric.results.vbench_readings import Reading
from kinemetric.stats.intervals import Floats, draws, percentiles
from kinemetric.suites.vbench.dimensions import PARTS, Part
from kinemetric.suites.vbench_boards import board_of

TOTAL = "Total"
Values = TypeVar("Values", bound=Any)
Readings = Mapping[str, Reading]


def totals(values: Mapping[str, Values], parts: Mapping[str, Part] = PARTS) -> dict[str, Values]:
    """Those that can be had: a missing dimension is never counted as 0. Nothing is clipped."""
    found: dict[str, Any] = {
        name: sum(c.weight * (values[d] - c.low) / (c.high - c.low) for d, c in columns.items())
        / sum(column.weight for column in columns.values())
        for name, (_, columns) in parts.items()
        if all(dimension in values for dimension in columns)
    }
    if len(found) == len(parts):
        found[TOTAL] = sum(part.share * found[name] for name, part in parts.items())
    return found


def total_tables(models: Mapping[str, Readings], seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model's dimensions and totals, and each pair's differences in the totals."""
    rows = []
    for model, readings in models.items():
        parts = board_of(readings).parts
        (drawn,), counts = _resampled([_sums(readings)], seed)
        values = {name: reading.value for name, reading in readings.items()}
        # Upstream's files do not hold every weight, so the resamples are moved onto their score.
        drawn = {name: values[name] + each - each[0] for name, each in drawn.items()}
        drawn |= totals(drawn, parts)
        for name, value in (values | totals(values, parts)).items():
            count = _fewest(name, counts, parts)
            interval = percentiles(drawn[name][1:], count) if count else (math.nan, math.nan)
            rows.append((model, _label(name, readings), value, *interval))
    pairs = []
    for (a, first), (b, second) in combinations(models.items(), 2):
        alike = [name for name in first if name in second and first[name].key == second[name].key]
        sums = [_sums({name: each[name] for name in alike}) for each in (first, second)]
        shared = {
            d: sums[0][d].index.intersection(sums[1][d].index) for d in sums[0] if d in sums[1]
        }
        cut = [{d: each[d].loc[kept] for d, kept in shared.items() if len(kept)} for each in sums]
        both, counts = _resampled(cut, seed)
        parts = board_of(first).parts
        left, right = (totals(each, parts) for each in both)
        for name in left:
            gap = left[name] - right[name]
            low, high = percentiles(gap[1:], _fewest(name, counts, parts))
            pairs.append((a, b, _label(name, first), gap[0], low, high))
    columns = ["value", "ci_low", "ci_high"]
    return (
        pd.DataFrame(rows, columns=["model", "metric", *columns]),
        pd.DataFrame(pairs, columns=["model", "other", "metric", *columns]),
    )


def members(name: str, parts: Mapping[str, Part]) -> list[str]:
    """The dimensions behind a total, or that dimension itself."""
    own = [part for title, part in parts.items() if name in (title, TOTAL)]
    return [dimension for part in own for dimension in part.columns] or [name]


def _label(name: str, readings: Readings) -> str:
    if name in readings:
        return readings[name].key
    keys = (readings[dimension].key for dimension in members(name, board_of(readings).parts))
    return name + "~portable" * any("~" in key for key in keys)


def _sums(readings: Readings) -> dict[str, pd.DataFrame]:
    """By prompt, for the dimensions whose files list their videos."""
    return {
        name: videos.assign(value=videos["value"] * videos["weight"])
        .groupby("prompt")[["value", "weight"]]
        .sum()
        for name, reading in readings.items()
        if len(videos := reading.videos)
    }


@np.errstate(invalid="ignore")
def _resampled(
    models: list[dict[str, pd.DataFrame]], seed: int
) -> tuple[list[dict[str, Floats]], dict[str, int]]:
    """Each dimension as measured and then under each resample, with its number of prompts.

    Prompts are drawn within their suite, so that dimensions on the same videos move together.
    """
    memberships: dict[str, set[str]] = defaultdict(set)
    for name, sums in models[0].items():
        for prompt in sums.index:
            memberships[prompt].add(name)
    suites = defaultdict(list)
    for prompt in sorted(memberships):
        suites[tuple(sorted(memberships[prompt]))].append(prompt)
    pooled: list[dict[str, Any]] = [defaultdict(float) for _ in models]
    for number, (names, prompts) in enumerate(sorted(suites.items())):
        times = np.vstack([np.ones(len(prompts)), *draws(len(prompts), seed + (number << 32))])
        for own, model in zip(pooled, models, strict=True):
            for name in names:
                own[name] += times @ model[name].loc[prompts].to_numpy()
    drawn = [{name: sums[:, 0] / sums[:, 1] for name, sums in own.items()} for own in pooled]
    return drawn, {name: len(sums) for name, sums in models[0].items()}


def _fewest(name: str, counts: Mapping[str, int], parts: Mapping[str, Part]) -> int:
    return min(counts.get(dimension, 0) for dimension in members(name, parts))
