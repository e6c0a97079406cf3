"""Quality, Semantic and Total, with intervals from one resampling of all the prompts."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from kinemetric.results.vbench_readings import Reading
from kinemetric.stats.intervals import Floats, bootstrap_interval, draws, percentiles, weighted_mean
from kinemetric.suites.vbench.dimensions import PARTS, Part
from kinemetric.suites.vbench_boards import board_of

TOTAL = "Total"
NO_INTERVAL = math.nan, math.nan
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
        (drawn,), counts = _resampled([readings], seed)
        values = {name: reading.value for name, reading in readings.items()}
        # Upstream's files do not hold every weight, so the resamples are moved onto their score.
        drawn = totals({name: values[name] + each - each[0] for name, each in drawn.items()}, parts)
        for name, value in totals(values, parts).items():
            count = _fewest(name, counts, parts)
            interval = percentiles(drawn[name][1:], count) if count else NO_INTERVAL
            rows.append((model, _label(name, readings), value, *interval))
        rows += [(model, r.key, r.value, *_own_interval(r, seed)) for r in readings.values()]
    pairs = []
    for (a, first), (b, second) in combinations(models.items(), 2):
        parts = board_of(first).parts
        both, counts = _resampled([first, second], seed)
        left, right = (totals(each, parts) for each in both)
        for name in left:
            gap = left[name] - right[name]
            interval = percentiles(gap[1:], _fewest(name, counts, parts))
            pairs.append((a, b, _label(name, first), gap[0], *interval))
    columns = ["value", "ci_low", "ci_high"]
    return (
        pd.DataFrame(rows, columns=["model", "metric", *columns]),
        pd.DataFrame(pairs, columns=["model", "other", "metric", *columns]),
    )


def _members(name: str, parts: Mapping[str, Part]) -> list[str]:
    own = [part for title, part in parts.items() if name in (title, TOTAL)]
    return [dimension for part in own for dimension in part.columns]


def _label(name: str, readings: Readings) -> str:
    keys = (readings[dimension].key for dimension in _members(name, board_of(readings).parts))
    return name + "~portable" * any("~" in key for key in keys)


def _own_interval(reading: Reading, seed: int) -> tuple[float, float]:
    """The one that the run's summary has."""
    if not len(videos := reading.videos.sort_values("video", key=lambda names: names + ".")):
        return NO_INTERVAL
    values, weights = videos["value"].to_numpy(), videos["weight"].to_numpy()
    groups = pd.factorize(videos["prompt"])[0]
    low, high = bootstrap_interval(weighted_mean, values, weights, groups, seed)
    shift = reading.value - float(weighted_mean(values, weights))
    return low + shift, high + shift


@np.errstate(invalid="ignore")
def _resampled(models: list[Readings], seed: int) -> tuple[list[dict[str, Floats]], dict[str, int]]:
    """Each dimension as measured and then under each resample, with its number of prompts.

    Only the prompts that all the models have count. Dimensions that were given the same prompts
    get the same draws, since they move together.
    """
    suites = defaultdict(list)
    for name, reading in models[0].items():
        if all(name in model and model[name].key == reading.key for model in models):
            suites[tuple(sorted({*dict(reading.listed), *reading.videos["prompt"]}))].append(name)
    drawn: list[dict[str, Floats]] = [{} for _ in models]
    counts = {}
    for number, (prompts, names) in enumerate(suites.items()):
        if not prompts:
            continue
        times = np.vstack([np.ones(len(prompts)), *draws(len(prompts), seed + (number << 32))])
        for name in names:
            sums = [_sums(model[name].videos, prompts) for model in models]
            if (shared := np.all([each[:, 1] > 0 for each in sums], axis=0)).any():
                counts[name] = int(shared.sum())
                for own, each in zip(drawn, sums, strict=True):
                    own[name] = np.divide(*(times[:, shared] @ each[shared]).T)
    return drawn, counts


def _sums(videos: pd.DataFrame, prompts: Sequence[str]) -> Floats:
    """Each prompt's weighted sum and its weight."""
    terms = videos.assign(value=videos["value"] * videos["weight"]).groupby("prompt")
    return terms[["value", "weight"]].sum().reindex(list(prompts), fill_value=0).to_numpy()


def _fewest(name: str, counts: Mapping[str, int], parts: Mapping[str, Part]) -> int:
    return min(counts.get(dimension, 0) for dimension in _members(name, parts))
