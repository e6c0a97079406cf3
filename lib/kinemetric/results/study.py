"""Metrics against ratings. Each statistic is a function of how often each prompt is drawn."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kinemetric.results.runs import Runs
from kinemetric.results.summary import aggregate_of, rows_by
from kinemetric.stats.agreement import FEWEST_POINTS, alpha, human_ceiling
from kinemetric.stats.correlation import COEFFICIENTS, coefficients, column_coefficients
from kinemetric.stats.intervals import Codes, Floats, Sample, draws, percentiles, weighted_mean
from kinemetric.stats.paired import outcomes

HUMAN = "human"
Statistic = Callable[[Floats], Floats]
"""From R x prompts counts to a row of R results for each of its parts."""


class Study:
    def __init__(self, runs: Runs, seed: int) -> None:
        self._runs, self._seed = runs, seed
        videos = runs.scores.groupby(["model", "video"], sort=False, observed=True)
        self.videos = (
            videos.head(1)[["model", "video", "prompt"]].astype(str).reset_index(drop=True)
        )
        scores = runs.scores.assign(item=videos.ngroup())[runs.scores["status"] == "ok"]
        self._scores = {
            name: scores.iloc[rows].set_index("item")[["value", "weight"]]
            for (name, _), rows in rows_by(scores, "metric", "signature").items()
        }
        self.correlation: list[tuple[Any, ...]] = []
        self.win_ratios: list[tuple[Any, ...]] = []

    def add(self, question: str, ratings: pd.DataFrame) -> None:
        ratings = ratings[["item", "other", "rater", "rating"]].join(self.videos, on="item")
        self._agreement(question, ratings)
        of_choices = (ratings["other"] >= 0).any()
        means = self.videos.join(ratings.groupby("item")["rating"].mean(), how="inner")
        for name, scores in self._scores.items():
            if of_choices:
                sides = self.videos.join(scores, how="inner")
                pairs = ratings[["item", "other", "rating"]].join(sides, on="item", how="inner")
                self._wins(name, question, pairs.join(sides.add_suffix("_b"), "other", "inner"))
            elif len(rated := means.join(scores, how="inner")):
                self._videos(name, question, rated)
                self._models(name, question, rated)
                self._wins(name, question, self._implied_choices(name, rated))
        for column, own in self._runs.sets.dropna(subset="value").groupby("metric", sort=False):
            rated = own.join(means.groupby("model")["rating"].mean(), on="model", how="inner")
            if not of_choices and len(rated) >= FEWEST_POINTS:
                found = coefficients(*_arrays(rated, "value", "rating"))[:, 0]
                figures = [(value, math.nan, math.nan) for value in found]
                self._record((str(column), question, "model"), figures, len(rated))

    def _agreement(self, question: str, ratings: pd.DataFrame) -> None:
        units = np.asarray(ratings.groupby(["item", "other"]).ngroup(), np.intp)
        if not (shared := np.bincount(units)[units] > 1).any():
            return
        ratings, units = ratings[shared], units[shared]
        values, prompts, n = ratings["rating"].to_numpy(), _prompts(ratings), len(set(units))

        each = values, units, prompts
        if (ratings["other"] >= 0).any():
            # Which video of a pair comes first is arbitrary, so each pair counts both ways round.
            mirrored = 1 - values, units + units.max() + 1, prompts
            each = tuple(map(np.concatenate, zip(each, mirrored, strict=True)))  # type: ignore[assignment]

        def alphas(times: Floats) -> Floats:
            own = partial(alpha, *each[:2], times[:, each[2]])
            return np.stack([own("interval"), own("ordinal")])

        names = "krippendorff_alpha_interval", "krippendorff_alpha_ordinal"
        self._record((HUMAN, question, "rater"), self._estimate(alphas, prompts), n, names)
        if (ratings["other"] < 0).all():
            ceiling = partial(human_ceiling, values, units, pd.factorize(ratings["rater"])[0])
            figures = self._estimate(lambda times: ceiling(times[:, prompts]), prompts)
            self._record((HUMAN, question, "video"), figures, n)

    def _videos(self, name: str, question: str, rated: pd.DataFrame) -> None:
        if len(rated) >= FEWEST_POINTS:
            (x, y), prompts = _arrays(rated, "value", "rating"), _prompts(rated)
            figures = self._estimate(lambda times: coefficients(x, y, times[:, prompts]), prompts)
            self._record((name, question, "video"), figures, len(rated))

    def _models(self, name: str, question: str, rated: pd.DataFrame) -> None:
        aggregate, prompts = aggregate_of(name, self._runs.metrics), _prompts(rated)
        models = [own for _, own in rated.assign(group=prompts, one=1.0).groupby("model")]
        metric = [Sample(aggregate, *_arrays(own, "value", "weight", "group")) for own in models]
        human = [Sample(weighted_mean, *_arrays(own, "rating", "one", "group")) for own in models]
        self._across((name, question, "model"), metric, human, prompts)

    def _implied_choices(self, name: str, rated: pd.DataFrame) -> pd.DataFrame:
        """On each prompt, a model wins against those whose videos were rated lower."""
        aggregate = aggregate_of(name, self._runs.metrics)
        values, weights, ratings = _arrays(rated, "value", "weight", "rating")
        rows = [
            (*key, aggregate(values[at], weights[None, at])[0], ratings[at].mean())
            for key, at in rows_by(rated, "prompt", "model").items()
        ]
        sides = pd.DataFrame(rows, columns=["prompt", "model", "value", "rating"])
        pairs = sides.merge(sides, on="prompt", suffixes=("", "_b"))
        pairs = pairs[pairs["model"] < pairs["model_b"]]
        return pairs.assign(rating=outcomes(*_arrays(pairs, "rating", "rating_b")))

    def _wins(self, name: str, question: str, pairs: pd.DataFrame) -> None:
        """A win is 1 and a tie a half, over the comparisons that a model took part in."""
        if not len(pairs := pairs[pairs["model"] != pairs["model_b"]]):
            return
        above, prompts = outcomes(*_arrays(pairs, "value", "value_b")), _prompts(pairs)
        won = above if self._runs.facts[name]["higher_is_better"] else 1 - above
        first = pairs.assign(won=won, group=prompts, one=1.0)
        second = first.assign(model=pairs["model_b"], won=1 - won, rating=1 - pairs["rating"])
        models = dict(iter(pd.concat([first, second]).groupby("model")))
        metric, human = (
            [Sample(weighted_mean, *_arrays(own, by, "one", "group")) for own in models.values()]
            for by in ("won", "rating")
        )
        figures = self._estimate(partial(_under, [*metric, *human]), prompts)
        for i, (model, own) in enumerate(models.items()):
            both = *figures[i], *figures[len(models) + i]
            self.win_ratios.append((name, question, model, *both, len(own)))
        self._across((name, question, "win_ratio"), metric, human, prompts)

    def _across(
        self, key: tuple[str, ...], x: list[Sample], y: list[Sample], prompts: Codes
    ) -> None:
        def statistic(times: Floats) -> Floats:
            # Rounded, so that equal means tie.
            return column_coefficients(_under(x, times).round(14), _under(y, times).round(12))

        if len(x) >= FEWEST_POINTS:
            self._record(key, self._estimate(statistic, prompts, len(x) ** 2), len(x))

    @np.errstate(invalid="ignore", divide="ignore")
    def _estimate(self, statistic: Statistic, prompts: Codes, width: int = 0) -> list[Any]:
        count = int(prompts.max()) + 1
        values = statistic(np.ones((1, count)))[:, 0]
        blocks = draws(count, self._seed, max(width, len(prompts)))
        drawn = np.hstack([statistic(times) for times in blocks])
        return [(v, *percentiles(row, count)) for v, row in zip(values, drawn, strict=True)]

    def _record(
        self, key: tuple[str, ...], figures: list[Any], n: int, names: Sequence[str] = COEFFICIENTS
    ) -> None:
        self.correlation += [(*key, s, *f, n) for s, f in zip(names, figures, strict=True)]


def _arrays(table: pd.DataFrame, *columns: str) -> list[Any]:
    return [table[column].to_numpy() for column in columns]


def _prompts(table: pd.DataFrame) -> Codes:
    return pd.factorize(table["prompt"], sort=True)[0]


def _under(samples: list[Sample], times: Floats) -> Floats:
    return np.stack([sample.under(times) for sample in samples])
