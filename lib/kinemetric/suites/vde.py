"""LV-Bench's Video Drift Error (github.com/alibaba-damo-academy/Inferix at a8cb31d)."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from kinemetric import kernels
from kinemetric.suites.dimension import Dimension
from kinemetric.suites.metric import Failure, Metric, Options, Plan, Score, Trace, undefined
from kinemetric.suites.vbench import quality
from kinemetric.video.clip import VideoInfo

PAPER = "LV-Bench (BlockVid, 2025)"
COMPANION = "Kinemetric's companion to VDE"

FEATURE_DIMENSIONS = [
    ("subject", quality.SUBJECT),
    ("subject", quality.SUBJECT_PORTABLE),
    ("background", quality.BACKGROUND),
]
DIMENSIONS = [
    *FEATURE_DIMENSIONS,
    ("motion", quality.SMOOTHNESS),
    ("motion", quality.SMOOTHNESS_PORTABLE),
    ("aesthetic", quality.AESTHETIC),
    ("aesthetic", quality.AESTHETIC_PORTABLE),
    ("aesthetic", quality.AESTHETIC_SMALL),
    ("clarity", quality.IMAGING),
    ("clarity", quality.IMAGING_PORTABLE),
    ("dynamic", quality.DYNAMIC),
    ("dynamic", quality.DYNAMIC_PORTABLE),
]
PUBLISHED = list(dict.fromkeys(f"vde.{name}" for name, _ in DIMENSIONS))


def cut(frames: range, count: int) -> list[range]:
    """Equal chunks. The frames left over at the end are dropped."""
    length = len(frames) // count
    return [frames[index * length : (index + 1) * length] for index in range(count)]


def _chunked(
    dimension: Dimension,
    finish: Callable[[list[range], list[tuple[Tensor, ...]]], Score],
    video: VideoInfo,
    count: int,
) -> Plan:
    """Plan a metric whose `finish` takes the chunks and each chunk's signals."""
    if reason := dimension.too_small(video):
        return undefined(reason)
    frames = dimension.frames(video)
    if len(frames) < (needed := count * dimension.least_frames):
        return undefined(f"{dimension.too_short(frames, needed)}, for {count} chunks")
    chunks = cut(frames, count)
    requests = [request for chunk in chunks for request in dimension.requests(chunk)]
    if dimension.step == 1:
        # Measuring the few windows outside the chunks too serves every other chunk count.
        requests += dimension.requests(frames)
    width = len(dimension.signals)

    def regroup(*signals: Tensor) -> Score:
        return finish(chunks, [signals[i * width : (i + 1) * width] for i in range(count)])

    return Plan(requests, regroup)


def _trace(chunks: list[range], scores: Tensor) -> Trace:
    furthest = chunks[1 + int((scores[1:] - scores[0]).abs().argmax())]
    return Trace(chunks, scores.numpy(), [each[len(each) // 2] for each in (chunks[0], furthest)])


def _drift(dimension: Dimension, video: VideoInfo, options: Options) -> Plan:
    def finish(chunks: list[range], signals: list[tuple[Tensor, ...]]) -> Score:
        scores = torch.stack([dimension.value(dimension.terms(*each), video) for each in signals])
        trace = _trace(chunks, scores)
        if not scores.any():
            # The formula gives 0/0 for a video that is still throughout, which has not drifted.
            return Score(0.0, trace=trace)
        if scores[0] <= 0:
            reason = f"VDE divides by the first chunk's score, which is {float(scores[0]):.3g}"
            return Score(reason=reason, trace=trace)
        value = float(kernels.drift_error(scores, options.weighting))
        return Score(value, trace=trace, note=dimension.note(video))

    return _chunked(dimension, finish, video, options.chunks)


def _mean_drift(dimension: Dimension, video: VideoInfo, options: Options) -> Plan:
    plan = _drift(dimension, video, options)

    def finish(*signals: Tensor) -> Score:
        score = plan.finish(*signals)
        if isinstance(score, Failure) or score.reason:
            return Score(reason=score.reason)
        total = float(kernels.drift_weights(options.chunks, options.weighting).sum())
        return Score(score.value / total)

    return replace(plan, finish=finish)


def _anchored_drift(dimension: Dimension, video: VideoInfo, options: Options) -> Plan:
    def finish(chunks: list[range], signals: list[tuple[Tensor, ...]]) -> Score:
        scores = kernels.anchored_similarity(torch.stack([features for (features,) in signals]))
        return Score(1 - float(scores[1:].mean()), trace=_trace(chunks, scores))

    return _chunked(replace(dimension, least_frames=1), finish, video, options.chunks)


def drift_metric(name: str, dimension: Dimension) -> Metric:
    return Metric(
        name=f"vde.{name}{dimension.stand_in}",
        about=f"Drift of {dimension.name.replace('_', ' ')} from the first chunk's",
        paper=PAPER,
        signals=dimension.signals,
        plan=partial(_drift, dimension),
        curve=f"each chunk's {dimension.name.replace('_', ' ')}",
        higher_is_better=False,
        bounds=(0, math.inf),
        options=("chunks", "weighting"),
        chunked=True,
    )


def mean_metric(name: str, dimension: Dimension) -> Metric:
    return replace(
        drift_metric(name, dimension),
        name=f"vde.{name}_mean{dimension.stand_in}",
        about=f"VDE {name} divided by the sum of its weights, to compare across chunk counts",
        paper=COMPANION,
        plan=partial(_mean_drift, dimension),
        curve="",
        chunked=False,
        factor=100,
        decimals=2,
    )


def _anchored_metric(name: str, dimension: Dimension) -> Metric:
    return replace(
        drift_metric(name, dimension),
        name=f"vde.{name}_anchored{dimension.stand_in}",
        about=f"Distance of the later chunks' {name} features from the first's: sees slow drift",
        paper=COMPANION,
        plan=partial(_anchored_drift, dimension),
        curve="each chunk's similarity to the first",
        bounds=(0, 1),
        options=("chunks",),
    )


METRICS = [
    *(drift_metric(*each) for each in DIMENSIONS),
    *(_anchored_metric(*each) for each in FEATURE_DIMENSIONS),
    *(mean_metric(*each) for each in DIMENSIONS),
]
