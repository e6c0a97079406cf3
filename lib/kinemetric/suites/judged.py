"""Fitting the metrics that ask a chat model to one run's judge."""

from collections.abc import Sequence
from dataclasses import replace

from kinemetric.judge.client import too_many_images
from kinemetric.judge.settings import Judge
from kinemetric.signals.signal import Request, Signal, Window
from kinemetric.suites.metric import Case, Metric, Options, Plan, Score, failed


def images_plan(signal: Signal, windows: Sequence[Window]) -> Plan:
    firsts = [window[0] for window in windows]
    return Plan(
        [Request(signal, windows)],
        lambda images: Score(images=dict(zip(firsts, images, strict=True))),
    )


def seated(metric: Metric, judge: Judge, networks: str) -> Metric:
    """The metric as this judge scores it. Others come back as they are."""
    if not (paper := metric.procedure):
        return metric
    model = judge.model or paper.judge
    usual = paper.questioner if model == paper.judge else model
    questioner = paper.questioner and (judge.questioner or usual)
    rubric = judge.rubric or networks
    swapped = [model] * (model != paper.judge) + [questioner] * (questioner != paper.questioner)
    swapped += [rubric] * (rubric != "official")
    mark = f"~{swapped[0].rstrip('/').rpartition('/')[2]}" if swapped else ""

    def plan(case: Case, options: Options) -> Plan:
        # Known before a long video is decoded.
        made = metric.plan(case, options)
        count = sum(len(request.windows) for request in made.requests)
        return failed(too_many_images(count, judge)) if count > judge.max_images else made

    own = replace(paper, judge=model, questioner=questioner, rubric=rubric, mark=mark)
    return replace(metric, plan=plan, procedure=own)
