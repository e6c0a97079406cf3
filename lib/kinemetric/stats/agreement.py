"""How far raters agree. Ratings are flat arrays, and `times` counts each in R resamples."""

from typing import Literal

import numpy as np

from kinemetric.stats.correlation import COEFFICIENTS, coefficients, midranks, ties
from kinemetric.stats.intervals import Codes, Floats

Level = Literal["interval", "ordinal"]
FEWEST_POINTS = 3


def krippendorff_alpha(table: Floats, level: Level = "interval") -> float:
    """Of a table of raters x videos, with NaN where a rating is missing."""
    table = np.asarray(table, float)
    given = ~np.isnan(table)
    return float(alpha(table[given], np.nonzero(given)[1], np.ones((1, given.sum())), level)[0])


@np.errstate(invalid="ignore", divide="ignore")
def alpha(ratings: Floats, videos: Codes, times: Floats, level: Level) -> Floats:
    """Krippendorff's alpha. The ordinal one is the interval one of the ratings' midranks."""
    if level not in ("interval", "ordinal"):
        raise ValueError(f"level must be interval or ordinal, not {level!r}")
    raters = np.bincount(videos)[videos]
    if not (paired := raters > 1).any():
        return np.full(len(times), np.nan)
    weights, raters = times.T[paired], raters[paired, None]
    places, counts = ties(ratings[paired], weights)
    values = midranks(counts)[places] if level == "ordinal" else ratings[paired, None]
    own, sums = ties(videos[paired], values)
    total = weights.sum(0)
    within = (weights * (values - sums[own] / raters) ** 2 * (raters / (raters - 1))).sum(0)
    overall = (weights * (values - (weights * values).sum(0) / total) ** 2).sum(0)
    return np.where((counts > 0).sum(0) > 1, 1 - (total - 1) / total * within / overall, np.nan)


@np.errstate(invalid="ignore", divide="ignore")
def human_ceiling(ratings: Floats, videos: Codes, raters: Codes, times: Floats) -> Floats:
    """4 x R: each rater's coefficients with the mean of the others, averaged by videos rated."""
    others = np.bincount(videos)[videos] - 1
    rest = ((np.bincount(videos, ratings)[videos] - ratings) / others).round(12)
    total, weight = np.zeros((2, len(COEFFICIENTS), len(times)))
    for rater in np.unique(raters):
        if len(own := np.flatnonzero((raters == rater) & (others > 0))) >= FEWEST_POINTS:
            found = coefficients(ratings[own], rest[own], times[:, own])
            total += len(own) * np.nan_to_num(found)
            weight += len(own) * ~np.isnan(found)
    return total / weight
