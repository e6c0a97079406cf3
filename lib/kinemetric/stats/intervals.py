"""Bootstrap intervals that resample whole groups of videos."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import special

LEVEL = 0.95
RESAMPLES = 2000
WEIGHTS_PER_BLOCK = 1_000_000

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Aggregate = Callable[[Floats, Floats], Floats]
"""n values and R x n weights to R results. A resample multiplies weights by times drawn."""


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    return np.asarray((weights * values).sum(-1) / weights.sum(-1))


def harmonic_mean(values: Floats, weights: Floats) -> Floats:
    return 1 / weighted_mean(1 / values, weights)


@dataclass(frozen=True)
class Evenness:
    """The score of one group: 1 if its labels fill the classes equally, and 0 if they are all one.

    Labels are equally spaced from 0 to 1. A `Sample` takes the mean over its groups.
    """

    classes: int

    def __call__(self, values: Floats, weights: Floats) -> Floats:
        members = np.rint(values[:, None] * (self.classes - 1)) == np.arange(self.classes)
        shares, even = weights @ members / weights.sum(-1, keepdims=True), 1 / self.classes
        return np.maximum(1 - np.sqrt(((shares - even) ** 2).sum(-1) / (1 - even)), 0).round(12)


# Each of these is f(weighted mean of f(values)), so a group enters only through two sums.
MEANS: dict[Aggregate, Callable[[Floats], Floats]] = {
    weighted_mean: np.asarray,
    harmonic_mean: np.reciprocal,
}


@dataclass(frozen=True, eq=False)
class Sample:
    """A model's scores on a metric. `groups` numbers each one's group, or prompt, from 0."""

    aggregate: Aggregate
    values: Floats
    weights: Floats
    groups: Codes

    def __post_init__(self) -> None:
        if isinstance(self.aggregate, Evenness):
            # Each video takes its group's score, and the groups weigh alike.
            sizes, values = np.bincount(self.groups), np.zeros(len(self.values))
            for own in np.split(np.argsort(self.groups), np.cumsum(sizes[sizes > 0])[:-1]):
                values[own] = self.aggregate(self.values[own], self.weights[None, own])
            vars(self).update(
                aggregate=weighted_mean, values=values, weights=1 / sizes[self.groups]
            )

    @cached_property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def value(self) -> float:
        return float(self.aggregate(self.values, self.weights[None])[0])

    @cached_property
    def sums(self) -> Floats:
        """2 x groups, for one of `MEANS`."""
        terms = self.weights * MEANS[self.aggregate](self.values)
        return np.stack([np.bincount(self.groups, each) for each in (terms, self.weights)])

    def from_sums(self, sums: Floats) -> Floats:
        return MEANS[self.aggregate](sums[0] / sums[1])

    def under(self, times: Floats) -> Floats:
        """The aggregate for each row of R x groups counts."""
        if self.aggregate in MEANS:
            return self.from_sums(self.sums @ times[:, : self.count].T)
        return self.aggregate(self.values, times[:, self.groups] * self.weights)


def draws(count: int, seed: int, width: int = 0) -> Iterator[Floats]:
    """How often each group is drawn, in blocks of resamples that fit with rows of `width`."""
    generator = np.random.default_rng(seed)
    block = max(1, WEIGHTS_PER_BLOCK // max(count, width))
    for start in range(0, RESAMPLES, block):
        rows = min(block, RESAMPLES - start)
        drawn = generator.integers(count, size=(rows, count)) + count * np.arange(rows)[:, None]
        yield np.bincount(drawn.ravel(), minlength=rows * count).reshape(rows, count).astype(float)


def resample(samples: Sequence[Sample], seed: int) -> dict[Sample, Floats]:
    """Samples with equally many groups get the same draws, which pairs them."""
    alike = defaultdict(list)
    for sample in samples:
        alike[sample.count, sample.aggregate].append(sample)
    results: dict[Sample, Floats] = {}
    for (count, aggregate), batch in alike.items():
        if aggregate in MEANS:
            sums = np.concatenate([sample.sums for sample in batch])
            totals = np.hstack([sums @ times.T for times in draws(count, seed)])
            results |= {s: s.from_sums(totals[2 * i : 2 * i + 2]) for i, s in enumerate(batch)}
        else:
            for s in batch:
                results[s] = np.hstack([s.under(t) for t in draws(count, seed, len(s.values))])
    return results


def percentiles(resampled: Floats, count: int) -> tuple[float, float]:
    """A 95% interval from those resamples of `count` groups that have a value.

    Plain percentiles are too narrow on few groups, so they are widened by Student's t
    (the expanded percentile interval of Hesterberg, 2015). One group gives no interval.
    """
    defined = resampled[~np.isnan(resampled)]
    if count < 2 or not len(defined):
        return math.nan, math.nan
    student = special.stdtrit(count - 1, (1 - LEVEL) / 2)
    tail = float(special.ndtr(math.sqrt(count / (count - 1)) * student))
    # np.quantile's values, at a fraction of its cost for each call.
    places = np.array([tail, 1 - tail]) * (len(defined) - 1)
    low, high = np.interp(places, np.arange(len(defined)), np.sort(defined))
    return float(low), float(high)


def bootstrap_interval(
    aggregate: Aggregate, values: Floats, weights: Floats, groups: Codes, seed: int
) -> tuple[float, float]:
    sample = Sample(aggregate, values, weights, groups)
    return percentiles(resample([sample], seed)[sample], sample.count)
