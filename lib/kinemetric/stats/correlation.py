"""Correlation coefficients, for many resamples at once. An undefined one is NaN."""

import numpy as np
from scipy.sparse import csr_array

from kinemetric.stats.intervals import Codes, Floats

COEFFICIENTS = ("spearman", "kendall_tau_b", "kendall_tau_c", "pearson")


@np.errstate(invalid="ignore", divide="ignore")
def coefficients(x: Floats, y: Floats, times: Floats | None = None) -> Floats:
    """4 x R, in the order of `COEFFICIENTS`. Row r of `times` counts each of the n points."""
    weights = _weights(x, times)
    (a, in_a), (b, in_b) = ties(x, weights), ties(y, weights)
    total = weights.sum(0)
    alike_a, alike_b, alike_both = (
        _dot(each, each) for each in (in_a, in_b, ties(a * len(in_b) + b, weights)[1])
    )
    # Ordered pairs: the concordant less the discordant.
    untied = total**2 - alike_a - alike_b + alike_both
    lead = untied - 4 * _discordant(*((a, b) if len(in_b) < len(in_a) else (b, a)), weights)
    levels = np.minimum((in_a > 0).sum(0), (in_b > 0).sum(0))
    found = [
        _of_ranks(a, in_a, b, in_b, weights),
        lead / np.sqrt((total**2 - alike_a) * (total**2 - alike_b)),
        lead * levels / (total**2 * (levels - 1)),
        _pearson(x[:, None], y[:, None], weights),
    ]
    return np.where(levels > 1, found, np.nan)


@np.errstate(invalid="ignore", divide="ignore")
def spearman(x: Floats, y: Floats, times: Floats | None = None) -> Floats:
    """The first of those alone."""
    weights = _weights(x, times)
    return _of_ranks(*ties(x, weights), *ties(y, weights), weights)


@np.errstate(invalid="ignore", divide="ignore")
def column_coefficients(x: Floats, y: Floats) -> Floats:
    """The same of each column of two n x R arrays, for a small n such as a number of models."""
    a, b = (np.sign(each[:, None] - each) for each in (x, y))
    lead, ones = (a * b).sum((0, 1)), np.ones_like(x)
    levels = np.minimum(*((1 / (each == 0).sum(1)).sum(0).round() for each in (a, b)))
    found = [
        _pearson(a.sum(1), b.sum(1), ones),
        lead / np.sqrt((a * a).sum((0, 1)) * (b * b).sum((0, 1))),
        lead * levels / (len(x) ** 2 * (levels - 1)),
        _pearson(x, y, ones),
    ]
    return np.where(levels > 1, found, np.nan)


def ties(values: Floats | Codes, weights: Floats) -> tuple[Codes, Floats]:
    """Each value's place among the distinct ones, and the sums of their rows of n x R weights."""
    places = np.unique(values, return_inverse=True)[1]
    members = csr_array((np.ones(len(places)), (places, np.arange(len(places)))))
    return places, np.asarray(members @ weights)


def midranks(counts: Floats) -> Floats:
    return counts.cumsum(0) - counts / 2


def _weights(x: Floats, times: Floats | None) -> Floats:
    return np.ones((len(x), 1)) if times is None else np.ascontiguousarray(times.T)


def _of_ranks(a: Codes, in_a: Floats, b: Codes, in_b: Floats, weights: Floats) -> Floats:
    return _pearson(midranks(in_a)[a], midranks(in_b)[b], weights)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b)


def _pearson(x: Floats, y: Floats, weights: Floats) -> Floats:
    x, y = (each - _dot(each, weights) / weights.sum(0) for each in (x, y))
    return np.clip(
        _dot(x * weights, y) / np.sqrt(_dot(x * weights, x) * _dot(y * weights, y)), -1, 1
    )


def _discordant(a: Codes, b: Codes, weights: Floats) -> Floats:
    """Each pair that `a` and `b` order oppositely counts at the highest bit where `b` differs."""
    total = np.zeros(weights.shape[1])
    for bit in range(int(b.max()).bit_length()):
        order = np.lexsort((b, a, b >> (bit + 1)))
        run, high = b[order] >> (bit + 1), (b[order] >> bit) & 1 == 1
        # The weight of the high ones so far, read at each low one and at the start of its run.
        earlier = np.zeros((high.sum() + 1, weights.shape[1]))
        np.cumsum(weights[order[high]], 0, out=earlier[1:])
        seen = np.cumsum(high) - high
        start = seen[np.searchsorted(run, run[~high])]
        total += _dot(weights[order[~high]], earlier[seen[~high]] - earlier[start])
    return total
