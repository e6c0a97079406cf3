"""Differences between models over the prompts that they share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import special

from kinemetric.stats.intervals import (
    LEVEL,
    MEANS,
    WEIGHTS_PER_BLOCK,
    Floats,
    Sample,
    percentiles,
    resample,
)

EXACT_UP_TO = 12
PERMUTATIONS = 2**EXACT_UP_TO
POWER = 0.8
ROUNDING = 1e-12


@dataclass(frozen=True)
class Difference:
    """The first sample less the second, both cut to the prompts that they share."""

    prompts: int = 0
    value: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    above: float = math.nan
    """The share of prompts on which the first is higher. A tie is half."""
    spread: float = math.nan
    """The standard deviation of one prompt's difference."""
    null: NDArray[np.float32] = field(default_factory=lambda: np.zeros(PERMUTATIONS, np.float32))
    """Its standardised size under each permutation. The first is the one observed."""


def outcomes(first: Floats, second: Floats) -> Floats:
    """1 where the first is higher, 0 where it is lower, and 0.5 for a tie."""
    return (np.sign(_less(first, second)) + 1) / 2


def differences(
    samples: Sequence[Sample], prompts: int, seed: int
) -> dict[tuple[int, int], Difference]:
    """Of every pair. The samples' groups are numbered alike, below `prompts`, and may have gaps."""
    samples = _weighed_alike(samples, prompts)
    held = [np.bincount(sample.groups, minlength=prompts) > 0 for sample in samples]
    found = dict.fromkeys(combinations(range(len(samples)), 2), Difference())
    cuts: dict[tuple[int, bytes], Sample] = {}
    places: dict[Sample, NDArray[np.bool_]] = {}
    pairs = {}
    for i, j in found:
        if (shared := held[i] & held[j]).any():
            keys = [(index, shared.tobytes()) for index in (i, j)]
            for key in (key for key in keys if key not in cuts):
                cuts[key] = _cut(samples[key[0]], shared)
                places[cuts[key]] = shared
            pairs[i, j] = [cuts[key] for key in keys]
    drawn = resample(list(places), seed)
    moved = _moved_sums(places, prompts, seed)
    by_prompt = {cut: _by_prompt(cut) for cut in places}
    for pair, (a, b) in pairs.items():
        if a in moved:
            change = moved[b] - moved[a]
            null = _less(
                a.from_sums(a.sums.sum(1, keepdims=True) + change),
                b.from_sums(b.sums.sum(1, keepdims=True) - change),
            )
        else:
            blocks = _swaps(prompts, seed, len(a.values) + len(b.values))
            null = np.hstack([_swapped(a, b, swaps[:, places[a]]) for swaps in blocks])
        resampled = _less(drawn[a], drawn[b])
        found[pair] = Difference(
            a.count,
            float(null[0]),
            *percentiles(resampled, a.count),
            float(outcomes(by_prompt[a], by_prompt[b]).mean()),
            _spread(a, b, drawn),
            (np.abs(null) / (math.sqrt(np.mean(null**2)) or 1)).astype(np.float32),
        )
    return found


def p_values(family: Sequence[Difference]) -> Floats:
    """n x 2: each test's own, and Westfall and Young's step-down correction for all of them."""
    order = np.argsort([each.null[0] for each in family], kind="stable")
    largest = np.zeros(PERMUTATIONS, np.float32)
    found = np.zeros((len(family), 2))
    for index in order:
        null = family[index].null
        np.maximum(largest, null, out=largest)
        found[index] = [np.mean(each >= null[0] * (1 - 1e-6)) for each in (null, largest)]
    found[order[::-1], 1] = np.maximum.accumulate(found[order[::-1], 1])
    found[[each.prompts < 2 for each in family]] = math.nan
    return found


def prompts_needed(difference: float, spread: float, tests: int) -> float:
    """To find a true difference of this size four times in five, as one of `tests` tests."""
    if not difference:
        return math.inf
    alpha = (1 - LEVEL) / max(tests, 1)
    critical = special.ndtri(1 - alpha / 2)
    # The permutations' spread holds the difference too, which costs the last term.
    normal = ((critical + special.ndtri(POWER)) * spread / difference) ** 2 + critical**2 / 2
    return float(np.ceil(np.maximum(normal, math.log2(2 / alpha))))


def _less(first: Floats, second: Floats) -> Floats:
    difference = first - second
    return np.where(np.abs(difference) <= ROUNDING * np.abs(first), 0.0, difference)


def _weighed_alike(samples: Sequence[Sample], prompts: int) -> list[Sample]:
    """A prompt weighs the same for every model, or one could win by its mix of prompts alone."""
    own = [np.bincount(sample.groups, sample.weights, prompts) for sample in samples]
    relative = sum(each / each[each > 0].mean() for each in own)
    common = relative / np.maximum(np.count_nonzero(own, 0), 1)
    return [
        replace(sample, weights=sample.weights * common[sample.groups] / each[sample.groups])
        for sample, each in zip(samples, own, strict=True)
    ]


def _spread(a: Sample, b: Sample, drawn: dict[Sample, Floats]) -> float:
    """Taken where the aggregate is a plain mean, since reciprocals have long tails."""
    if a.count < 2:
        return math.nan
    plain = MEANS.get(a.aggregate, np.asarray)
    gap = float(np.diff(plain(np.array([a.value, b.value])))[0])
    scale = abs((a.value - b.value) / gap) if gap else 1
    deviation = float(_less(plain(drawn[a]), plain(drawn[b])).std())
    return scale * deviation * a.count / math.sqrt(a.count - 1)


def _cut(sample: Sample, prompts: NDArray[np.bool_]) -> Sample:
    """Weights add up to 1, so that a model with more videos or frames does not rule a swap."""
    kept = prompts[sample.groups]
    weights, groups = sample.weights[kept], (np.cumsum(prompts) - 1)[sample.groups[kept]]
    return Sample(sample.aggregate, sample.values[kept], weights / weights.sum(), groups)


def _by_prompt(sample: Sample) -> Floats:
    if sample.aggregate in MEANS:
        return sample.from_sums(sample.sums)
    members = (sample.groups == group for group in range(sample.count))
    return np.hstack([sample.aggregate(sample.values[m], sample.weights[None, m]) for m in members])


def _swaps(prompts: int, seed: int, width: int = 0) -> Iterator[Floats]:
    """Blocks of rows, with 1 where a prompt's videos change models. The first row swaps none."""
    if prompts <= EXACT_UP_TO:
        packed = np.arange(PERMUTATIONS, dtype="<u2")[:, None].view(np.uint8)
    else:
        shape = PERMUTATIONS, math.ceil(prompts / 8)
        packed = np.random.default_rng([seed, 1]).integers(256, size=shape, dtype=np.uint8)
        packed[0] = 0
    block = max(1, WEIGHTS_PER_BLOCK // max(prompts, width))
    for start in range(0, PERMUTATIONS, block):
        yield np.unpackbits(packed[start : start + block], 1, prompts, "little").astype(float)


def _moved_sums(
    places: dict[Sample, NDArray[np.bool_]], prompts: int, seed: int
) -> dict[Sample, Floats]:
    """The sums that each permutation takes from a sample, all in one matrix product."""
    if not (means := [sample for sample in places if sample.aggregate in MEANS]):
        return {}
    sums = np.zeros((len(means), 2, prompts))
    for rows, sample in zip(sums, means, strict=True):
        rows[:, places[sample]] = sample.sums
    moved = np.hstack([sums.reshape(-1, prompts) @ swaps.T for swaps in _swaps(prompts, seed)])
    return dict(zip(means, moved.reshape(len(means), 2, -1), strict=True))


def _swapped(a: Sample, b: Sample, swaps: Floats) -> Floats:
    values, weights = np.hstack([a.values, b.values]), np.hstack([a.weights, b.weights])
    first = np.hstack([1 - swaps[:, a.groups], swaps[:, b.groups]])
    return _less(a.aggregate(values, first * weights), a.aggregate(values, (1 - first) * weights))
