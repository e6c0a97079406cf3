"""Scoring tasks: one decode per video, on a thread that keeps ahead of the networks."""

import contextlib
import functools
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import torch

from kinemetric.engine.cache import Cache
from kinemetric.engine.collector import Collector
from kinemetric.engine.job import Job, Work, describe_error, identify, prepare
from kinemetric.engine.prefetch import prefetch
from kinemetric.engine.progress import progress_bar
from kinemetric.engine.warm import measure_of
from kinemetric.inputs.task import Task
from kinemetric.networks.weights import in_fetch_order
from kinemetric.signals.pixels import PREVIEW
from kinemetric.signals.signal import Constant, FrameSignal, Request, Signal
from kinemetric.suites.metric import Metric, Options, Plan, Score
from kinemetric.video.clip import Pixels
from kinemetric.video.frame import Frame

# Fixed, and never spanning videos, so that a rerun adds the same numbers in the same order.
CPU_BATCH, GPU_BATCH = 16, 64
READING_THREADS = 4

Event = Work | tuple[int, Pixels] | str
"""From the decoding thread: a video's work, its frames, and then its error, or "" if none."""


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True)
class Outcome:
    """One video's scores, in the order of the metrics."""

    task: Task
    scores: Sequence[Score | Failure]
    preview: Callable[[int], bytes] | None = None
    """A frame's index to a small JPEG."""


class Engine:
    def __init__(
        self, metrics: Sequence[Metric], options: Options, device: torch.device, cache: Cache
    ) -> None:
        self.metrics, self.options, self.device, self.cache = metrics, options, device, cache
        self.batch = CPU_BATCH if device.type == "cpu" else GPU_BATCH
        self._constants: dict[Signal, torch.Tensor] = {}

    def run(self, tasks: Sequence[Task], progress: bool) -> Iterator[Outcome]:
        """Outcomes as they finish. Every `SetupError` comes before the first of them."""
        with contextlib.closing(self.cache):
            jobs = self._plan(tasks, progress)
            self._load(jobs)
            for job in jobs:
                if job.error:
                    yield from self._failed(job, job.error)
            ready = [job for job in jobs if not job.error]
            total = sum(job.work for job in ready)
            with (
                progress_bar("Scoring", "frame", total, progress) as bar,
                contextlib.closing(prefetch(self._decode(ready), self.batch // 2)) as events,
            ):
                for work in events:
                    assert isinstance(work, Work)
                    done = bar.n + work.job.work
                    error = self._measure(work, events, bar.update)
                    bar.update(done - bar.n)
                    yield from self._failed(work.job, error) if error else self._score(work)

    def _plan(self, tasks: Sequence[Task], progress: bool) -> list[Job]:
        distinct: dict[object, Job] = {}
        for job in _each(identify, tasks, "Reading", progress):
            if (first := distinct.setdefault(job.identity or id(job), job)) is not job:
                first.tasks += job.tasks
        probe = functools.partial(
            prepare, metrics=self.metrics, options=self.options, cache=self.cache
        )
        return _each(probe, list(distinct.values()), "Planning", progress)

    def _load(self, jobs: Sequence[Job]) -> None:
        """Have every network that is needed at hand, and no other."""
        signals = list(dict.fromkeys(signal for job in jobs for signal in job.to_measure))
        constants = {s: None for m in self.metrics for s in m.signals if isinstance(s, Constant)}
        stored = {constant: self.cache.read(constant.key) for constant in constants}
        needed = [*signals, *(constant for constant in stored if not stored[constant])]
        for weights in in_fetch_order(each for signal in needed for each in signal.weights):
            weights.file.fetch()
        with self._inference():
            for constant, arrays in stored.items():
                if arrays is None:
                    arrays = {"values": constant.compute(self.device).cpu().numpy()}
                    self.cache.write(arrays, constant.key)
                self._constants[constant] = torch.from_numpy(arrays["values"]).double()
            for signal in signals:
                measure_of(signal, self.device)

    @contextlib.contextmanager
    def _inference(self) -> Iterator[None]:
        # A caller's autocast would put lower precision under a float32 signature.
        with torch.inference_mode(), torch.autocast(self.device.type, enabled=False):
            yield

    def _decode(self, jobs: Sequence[Job]) -> Generator[Event, None, None]:
        for job in jobs:
            work = Work(job, self.metrics, self.options, self.cache)
            wanted = {i for windows in work.lacking.values() for window in windows for i in window}
            yield work
            try:
                if wanted:
                    yield from job.clip.frames(work.info, wanted)
                    # Otherwise a file still being written is cached under its earlier content.
                    if job.tasks[0].path and job.clip.identity() != job.identity:
                        yield "it changed while it was being scored"
                        continue
            except Exception as error:
                yield describe_error(error)
            else:
                yield ""

    def _measure(self, work: Work, events: Iterator[Event], advance: Callable[[], Any]) -> str:
        """Read one video's frames from `events`, and return its error, if any."""
        with self._inference():
            collectors = {
                signal: Collector(signal, windows, measure_of(signal, self.device), self.batch)
                for signal, windows in work.lacking.items()
            }
            while isinstance(event := next(events), tuple):
                frame = Frame(event[1], self.device)
                for signal, collector in collectors.items():
                    if signal not in work.failures:
                        with _failing(work, signal):
                            collector.feed(event[0], frame)
                advance()
            assert isinstance(event, str)
            for signal, collector in collectors.items():
                if not event and signal not in work.failures:
                    with _failing(work, signal):
                        work.rows[signal] = work.rows[signal].joined(collector.finish())
                        self.cache.write(work.rows[signal].to_arrays(), work.job.key(signal))
        return event

    def _score(self, work: Work) -> Iterator[Outcome]:
        def preview(index: int) -> bytes:
            return bytes(work.rows[PREVIEW].at([(index,)])[0])

        scores = [self._finish(plan, work) for plan in work.plans]
        for task in work.job.tasks:
            yield Outcome(task, scores, None if PREVIEW in work.failures else preview)

    def _finish(self, plan: Plan, work: Work) -> Score | Failure:
        def answer(request: Request) -> torch.Tensor:
            if isinstance(request.signal, FrameSignal):
                return torch.from_numpy(work.rows[request.signal].at(request.windows)).double()
            return self._constants[request.signal]

        for signal, reason in work.failures.items():
            if any(request.signal == signal for request in plan.requests):
                return Failure(reason)
        score = plan.finish(*map(answer, plan.requests))
        if score.reason or math.isfinite(score.value):
            return score
        return Failure(f"the score came out as {score.value}")

    def _failed(self, job: Job, error: str) -> Iterator[Outcome]:
        for task in job.tasks:
            yield Outcome(task, [Failure(f"cannot read {task.video}: {error}")] * len(self.metrics))


@contextlib.contextmanager
def _failing(work: Work, signal: FrameSignal) -> Iterator[None]:
    """A signal that fails on a video takes only its own metrics with it."""
    try:
        yield
    except Exception as error:
        work.failures[signal] = f"{signal.name} failed: {describe_error(error)}"


def _each(step: Callable[[Any], Job], items: Sequence[Any], label: str, shown: bool) -> list[Job]:
    threads = ThreadPoolExecutor(READING_THREADS)
    jobs = []
    try:
        with progress_bar(label, "video", len(items), shown) as bar:
            for job in threads.map(step, items):
                jobs.append(job)
                bar.update()
    finally:
        threads.shutdown(cancel_futures=True)
    return jobs
