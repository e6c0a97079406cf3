"""From per-video scores to one value and interval per model and metric."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from kinemetric.results.tables import make_table
from kinemetric.stats.intervals import bootstrap_interval
from kinemetric.suites.metric import Metric


def summarise(scores: pd.DataFrame, metrics: Mapping[str, Metric], seed: int) -> pd.DataFrame:
    rows = []
    keys = ["model", "metric", "signature"]
    for (model, name, signature), every in scores.groupby(keys, sort=False):
        # Sorted, so that the order in which videos were named does not move an interval.
        scored = every[every["status"] == "ok"].sort_values("video")
        value = low = high = math.nan
        if len(scored):
            aggregate = metrics[str(name)].aggregate
            values, weights = scored["value"].to_numpy(), scored["weight"].to_numpy()
            units = ("prompt " + scored["prompt"]).where(
                scored["prompt"] != "", "video " + scored["video"]
            )
            groups = np.asarray(pd.factorize(units)[0], np.intp)
            value = float(aggregate(values, weights[None])[0])
            low, high = bootstrap_interval(aggregate, values, weights, groups, seed)
        rows.append(
            (model, name, value, low, high, len(scored), len(every) - len(scored), signature)
        )
    return make_table("summary", rows)
