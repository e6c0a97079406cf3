"""From tasks to jobs: which are alike, what each lacks, and the order to run them in."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from kinemetric.engine.cache import Cache, Key
from kinemetric.engine.job import Job, Work
from kinemetric.engine.probe import probe, with_cuts
from kinemetric.engine.progress import progress_bar
from kinemetric.errors import SetupError
from kinemetric.inputs.task import Input, Task
from kinemetric.signals.signal import Constant
from kinemetric.suites.metric import Failure, Metric
from kinemetric.video.clip import Role

log = logging.getLogger(__name__)

READING_THREADS = 4
LARGEST_BUNDLE = 16

Item = TypeVar("Item")
Made = TypeVar("Made")


def make_jobs(
    tasks: Sequence[Task], metrics: Sequence[Metric], cache: Cache, progress: bool
) -> list[Job]:
    """Sorted by content: a source's edits follow one another, and naming order moves no sum."""
    _check_something_applies(tasks, metrics)
    read = {name for metric in metrics for name in (*metric.needs, *metric.uses)}
    given: list[dict[Role, Input]] = [
        {"video": Input(t.clip, t.path), **{r: i for r, i in t.others.items() if r in read}}
        for t in tasks
    ]
    inputs = list(dict.fromkeys(each for named in given for each in named.values()))
    orient = any(metric.oriented for metric in metrics)
    found = each(lambda one: probe(one, cache, orient), inputs, "Reading", progress)
    if any(metric.scenes for metric in metrics):
        found = each(lambda one: with_cuts(one, cache), found, "Finding scenes", progress)
    probed = dict(zip(inputs, found, strict=True))
    jobs: dict[tuple[str, ...], Job] = {}
    for task, named in zip(tasks, given, strict=True):
        texts = {name: text for name, text in task.texts.items() if name in read}
        job = Job([], {role: probed[one] for role, one in named.items()}, texts)
        contents = [
            f"{role} {one.identity or (one.input.path, one.error)}"
            for role, one in job.inputs.items()
        ]
        key = (*contents[1:], texts.get("prompt", ""), contents[0], repr(texts), *sorted(task.only))
        jobs.setdefault(key, job).tasks.append(task)
        if (info := job.inputs["video"].info) and info.fps:
            task.seconds = info.frames / info.fps
    for tell in {metric.on_lengths for metric in metrics if metric.on_lengths}:
        tell([task.seconds for task in tasks if task.seconds and not task.reserve])
    # A judge's group is held in memory until it is whole.
    return sorted((jobs[key] for key in sorted(jobs)), key=lambda job: job.tasks[0].group)


def note_what_is_lacking(jobs: Sequence[Job], work_of: Callable[[Job], Work], shown: bool) -> None:
    def note(job: Job) -> str:
        if job.inputs["video"].error:
            return job.inputs["video"].error
        work = work_of(job)
        job.to_measure = {key: request.signal for key, request in work.order.requests.items()}
        job.frames = work.order.size()
        known = (plan.finish() for plan in work.plans if not plan.requests)
        return next((score.reason for score in known if isinstance(score, Failure)), "")

    problems = each(note, jobs, "Planning", shown)
    bad = [
        (task, why) for job, why in zip(jobs, problems, strict=True) if why for task in job.tasks
    ]
    # The closing table says so too, but that may be hours away.
    if bad and shown and any(job.frames for job in jobs):
        task, why = bad[0]
        log.warning("Videos that will fail: %d, such as %s: %s", len(bad), task.video, why)


def bundles(jobs: Sequence[Job], processes: int) -> Iterator[list[Job]]:
    """Neighbours that lack the same thing, such as a source's tracks, go down one lane."""
    most = min(LARGEST_BUNDLE, math.ceil(len(jobs) / processes))
    bundle: list[Job] = []
    lacked: set[Key] = set()
    for job in jobs:
        own = {key for key, signal in job.to_measure.items() if not isinstance(signal, Constant)}
        if bundle and (len(bundle) == most or lacked.isdisjoint(own)):
            yield bundle
            bundle, lacked = [], set()
        bundle.append(job)
        lacked |= own
    if bundle:
        yield bundle


def each(
    step: Callable[[Item], Made], items: Sequence[Item], label: str, shown: bool
) -> list[Made]:
    if len(items) == 1:
        return [step(items[0])]
    threads = ThreadPoolExecutor(READING_THREADS)
    results = []
    try:
        with progress_bar(label, "video", len(items), shown) as bar:
            for result in threads.map(step, items):
                results.append(result)
                bar.update()
    finally:
        threads.shutdown(cancel_futures=True)
    return results


def _check_something_applies(tasks: Sequence[Task], metrics: Sequence[Metric]) -> None:
    offers = {task.given for task in tasks}
    if not any(offer.issuperset(metric.needs) for offer in offers for metric in metrics):
        raise SetupError(
            f"{metrics[0].name} needs each video's {' and '.join(metrics[0].needs)}. "
            "Give them in a manifest."
        )
