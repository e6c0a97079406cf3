"""Gathering outcomes into tables, keeping of each video only what the tables need."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from kinemetric.engine.run import Outcome
from kinemetric.inputs.task import Task
from kinemetric.results.summary import part_weights, set_value, summarise
from kinemetric.results.tables import Exhibit, Tables, make_table
from kinemetric.stats.intervals import Floats
from kinemetric.suites.metric import Failure, Metric, Options, Reference, Score, Trace

CURVE_POINTS = 50
WORST_KEPT = 3


def resample(values: Floats, points: int = CURVE_POINTS) -> Floats:
    """Means over equal stretches of time, so that a one-frame spike is never stepped over."""
    integral = np.concatenate([[0], np.cumsum(values)])
    edges = np.interp(np.linspace(0, len(values), points + 1), np.arange(len(integral)), integral)
    return np.diff(edges) * points / len(values)


def _table(name: str, by_video: Mapping[tuple[str, str], list[Any]]) -> pd.DataFrame:
    return make_table(name, [row for rows in by_video.values() for row in rows])


class Recorder:
    def __init__(self, tasks: Sequence[Task], metrics: Sequence[Metric], options: Options) -> None:
        self._metrics = metrics
        self._signatures = [metric.signature(options) for metric in metrics]
        self._scores: dict[tuple[str, str], list[Any]] = {
            (task.model, task.video): [] for task in tasks if not task.example
        }
        self._chunks: dict[tuple[str, str], list[Any]] = {key: [] for key in self._scores}
        self._terms: dict[tuple[str, str], list[Any]] = {key: [] for key in self._scores}
        self._replies: dict[tuple[str, str], list[Any]] = {key: [] for key in self._scores}
        self.features: dict[tuple[str, str], dict[str, Tensor]] = defaultdict(dict)
        """By model and metric, and then by video."""
        self._curves: dict[tuple[str, str], tuple[Floats, int]] = {}
        self._worst: dict[tuple[str, str], list[Exhibit]] = defaultdict(list)

    def add(self, outcome: Outcome) -> None:
        task = outcome.task
        for metric, signature, score in zip(
            self._metrics, self._signatures, outcome.scores, strict=True
        ):
            if not task.has_row(metric.name):
                continue
            self._replies[task.model, task.video] += [
                (task.model, task.video, metric.name, *reply) for reply in score.replies.items()
            ]
            if isinstance(score, Score) and score.features is not None:
                self.features[task.model, metric.name][task.video] = score.features
                continue
            if isinstance(score, Failure):
                cells = (math.nan, 0.0, "failed", score.reason)
            elif score.reason:
                cells = (math.nan, 0.0, "undefined", score.reason)
            else:
                cells = (score.value, score.weight, "ok", score.note)
            if isinstance(score, Score):
                self._terms[task.model, task.video] += [
                    (task.model, task.video, metric.name, *term) for term in score.terms.items()
                ]
            row = (task.model, task.video, task.prompt, metric.name, *cells, signature)
            self._scores[task.model, task.video].append(row)
            if isinstance(score, Score) and score.trace:
                self._add_trace(outcome, metric, score, score.trace)

    def tables(self, run: dict[str, Any], seed: int, references: Mapping[str, Reference]) -> Tables:
        scores = _table("scores", self._scores)
        metrics = {metric.name: metric for metric in self._metrics}
        scores["weight"] *= part_weights(scores, metrics)
        positions = (np.arange(CURVE_POINTS) + 0.5) / CURVE_POINTS
        means = {key: total / count for key, (total, count) in self._curves.items()}
        curves = [
            (*key, position, value)
            for key in product(scores["model"].unique(), scores["metric"].unique())
            if key in means
            for position, value in zip(positions, means[key], strict=True)
        ]
        return Tables(
            scores=scores,
            summary=self._summary(summarise(scores, metrics, seed), references),
            terms=_table("terms", self._terms),
            judgements=_table("judgements", self._replies),
            chunks=_table("chunks", self._chunks),
            curves=make_table("curves", curves),
            run=run,
            worst=dict(self._worst),
        )

    def _summary(
        self, of_videos: pd.DataFrame, references: Mapping[str, Reference]
    ) -> pd.DataFrame:
        """With the metrics of a set among the others."""
        known = {(row[0], row[1]): row for row in of_videos.itertuples(index=False, name=None)}
        rows = []
        for model, count in Counter(model for model, _ in self._scores).items():
            for metric, signature in zip(self._metrics, self._signatures, strict=True):
                if features := self.features.get((model, metric.name)):
                    value = set_value(metric, features, references[metric.name])
                    cells = (value, math.nan, math.nan, len(features), count - len(features))
                    rows.append((model, metric.name, *cells, signature))
                elif (model, metric.name) in known:
                    rows.append(known[model, metric.name])
        return make_table("summary", rows)

    def _add_trace(self, outcome: Outcome, metric: Metric, score: Score, trace: Trace) -> None:
        model, video = outcome.task.model, outcome.task.video
        if metric.chunked:
            self._chunks[model, video] += [
                (model, video, metric.name, number, span[0], span[-1], value)
                for number, (span, value) in enumerate(
                    zip(trace.spans, trace.values, strict=True), 1
                )
            ]
        curve = resample(trace.values)
        total, count = self._curves.get((model, metric.name), (np.zeros(CURVE_POINTS), 0))
        self._curves[model, metric.name] = (total + curve, count + 1)

        sign = 1 if metric.higher_is_better else -1
        worst = self._worst[model, metric.name]
        if not score.reason and (
            len(worst) < WORST_KEPT or sign * score.value < sign * worst[-1].value
        ):
            frames = [(i, outcome.preview(i)) for i in trace.moments] if outcome.preview else []
            worst.append(Exhibit(video, score.value, curve.tolist(), frames))
            worst.sort(key=lambda exhibit: sign * exhibit.value)
            del worst[WORST_KEPT:]
