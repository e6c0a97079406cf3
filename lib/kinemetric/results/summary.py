"""From per-video scores to one value and interval per model and metric."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kinemetric.results.tables import make_table
from kinemetric.stats.intervals import (
    Aggregate,
    Codes,
    Sample,
    percentiles,
    resample,
    weighted_mean,
)
from kinemetric.suites.metric import Metric, Reference


def summarise(scores: pd.DataFrame, metrics: Mapping[str, Metric], seed: int) -> pd.DataFrame:
    """A metric that is not among `metrics`, such as another tool's, gets the weighted mean."""
    # Sorted, so that the order in which videos were named does not move an interval.
    videos = pd.factorize(scores["video"], sort=True)[0]
    units = np.where(scores["prompt"] != "", pd.factorize(scores["prompt"])[0], -1 - videos)
    values, weights = scores["value"].to_numpy(), scores["weight"].to_numpy()
    ok = (scores["status"] == "ok").to_numpy()
    cells = rows_by(scores, "model", "metric", "signature")
    samples = {}
    for key, every in cells.items():
        if len(own := every[ok[every]]):
            own = own[np.argsort(videos[own], kind="stable")]
            groups = pd.factorize(units[own])[0]
            samples[key] = Sample(aggregate_of(key[1], metrics), values[own], weights[own], groups)
    drawn = resample(list(samples.values()), seed)
    rows = []
    for key, every in cells.items():
        found, n = [math.nan] * 3, int(ok[every].sum())
        if sample := samples.get(key):
            found = [sample.value, *percentiles(drawn[sample], sample.count)]
        rows.append((*key[:2], *found, n, len(every) - n, key[2]))
    return make_table("summary", rows)


def aggregate_of(name: str, metrics: Mapping[str, Metric]) -> Aggregate:
    return metrics[name].aggregate if name in metrics else weighted_mean


def rows_by(table: pd.DataFrame, *columns: str) -> dict[tuple[str, ...], Codes]:
    """The positions of each group's rows, with the groups in order of appearance."""
    groups: Any = table.groupby(list(columns), sort=False, observed=True).indices
    return dict(sorted(groups.items(), key=lambda group: group[1][0]))


def part_weights(scores: pd.DataFrame, metrics: Mapping[str, Metric]) -> pd.Series:
    """Factors that make each part of a model's videos weigh alike: 1 where parts are equal."""
    scored = scores[scores["status"] == "ok"]
    rows = zip(
        map(metrics.__getitem__, scored["metric"]), scored["video"], scored["prompt"], strict=True
    )
    parts = [m.class_of(prompt) if m.class_of else m.part_of(video) for m, video, prompt in rows]
    factors = pd.Series(1.0, scores.index)
    if any(parts):
        scored = scored.assign(part=parts)
        whole = scored.groupby(["model", "metric"], observed=True)["part"]
        own = scored.groupby(["model", "metric", "part"], observed=True)["part"].transform("size")
        factors[scored.index] = whole.transform("size") / (whole.transform("nunique") * own)
    return factors


def set_value(metric: Metric, features: Mapping[str, Tensor], reference: Reference) -> float:
    """The mean over parts. Subsets are drawn by row, so rows stand in the reference's order."""
    assert metric.of_set
    places = {name: place for place, name in enumerate(reference.order)}
    parts = defaultdict(list)
    for video in sorted(features, key=lambda v: (places.get(PurePosixPath(v).stem, math.inf), v)):
        parts[metric.part_of(video)].append(features[video])
    distance = metric.of_set.distance
    return fmean(distance(torch.stack(rows), reference.features) for rows in parts.values())
