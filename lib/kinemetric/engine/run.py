"""Scoring tasks: planning, having what is lacking measured, and turning signals into scores."""

import contextlib
import math
import threading
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from kinemetric.engine.cache import Cache, Key
from kinemetric.engine.job import Job, Work
from kinemetric.engine.lanes import side_by_side
from kinemetric.engine.measurer import Measurer
from kinemetric.engine.order import Advance, Crew, Delivery, Order
from kinemetric.engine.planning import bundles, make_jobs, note_what_is_lacking
from kinemetric.engine.progress import progress_bar
from kinemetric.engine.rows import Rows
from kinemetric.inputs.task import Task
from kinemetric.signals.signal import ClipSignal, FrameSignal, Request
from kinemetric.suites.metric import Failure, Metric, Options, Plan, Score

Measured = tuple[Work, Delivery]


@dataclass(frozen=True)
class Outcome:
    """One video's scores, in the order of the metrics."""

    task: Task
    scores: Sequence[Score | Failure]
    preview: Callable[[int], bytes] | None = None
    """A frame's index to a small JPEG."""


class Engine:
    def __init__(
        self, metrics: Sequence[Metric], options: Options, on: Crew | torch.device, cache: Cache
    ) -> None:
        self.metrics, self.options, self.cache = metrics, options, cache
        self.crew: Crew = Measurer(on, options.precision) if isinstance(on, torch.device) else on
        # What a later job lacks too, such as a source's tracks, is kept for it, cache or no cache.
        self._kept: dict[Key, Rows] = {}
        self._awaited: Counter[Key] = Counter()
        self._keeping = threading.Lock()

    def run(self, tasks: Sequence[Task], progress: bool) -> Generator[Outcome, None, None]:
        """Outcomes in a fixed order. What is measured is cached at once, whatever its turn."""
        with contextlib.closing(self.cache):
            jobs = make_jobs(tasks, self.metrics, self.cache, progress)
            for job in jobs:
                job.precision = self.crew.precision
            note_what_is_lacking(jobs, self._work, progress)
            self._load(jobs)
            for job in jobs:
                if error := job.inputs["video"].error:
                    yield from self._failed(job, error)
            ready = [job for job in jobs if not job.inputs["video"].error]
            total = sum(job.frames for job in ready)
            with (
                progress_bar("Scoring", "frame", total, progress) as bar,
                contextlib.closing(self._in_order(ready, bar.update)) as measured,
            ):
                for work, delivery in measured:
                    error = delivery.lost or delivery.unreadable.get("video", "")
                    yield from self._failed(work.job, error) if error else self._score(work)

    def _load(self, jobs: Sequence[Job]) -> None:
        """Have every network that is needed at hand, and no other."""
        self._awaited.update(key for job in jobs for key in job.to_measure)
        self.crew.load(list(dict.fromkeys(s for job in jobs for s in job.to_measure.values())))

    def _in_order(self, jobs: Sequence[Job], advance: Advance) -> Generator[Measured, None, None]:
        def measure(bundle: Sequence[Job], check: Callable[[], None]) -> list[Measured]:
            def step(count: int) -> None:
                check()
                advance(count)

            return list(self._lane(bundle, step))

        if self.crew.lanes == 1:
            yield from self._lane(jobs, advance)
            return
        lanes = side_by_side(measure, bundles(jobs, self.crew.processes), self.crew.lanes)
        with contextlib.closing(lanes):
            for measured in lanes:
                yield from measured

    def _lane(self, jobs: Sequence[Job], advance: Advance) -> Generator[Measured, None, None]:
        works: deque[Work] = deque()

        def order(job: Job) -> Order:
            works.append(work := self._work(job))
            return work.order

        with contextlib.closing(self.crew.measure(map(order, jobs), self._kept, advance)) as made:
            for delivery in made:
                (work := works.popleft()).receive(delivery)
                for key in delivery.rows:
                    self.cache.write(work.rows[key].to_arrays(), key)
                self._keep(work)
                yield work, delivery

    def _work(self, job: Job) -> Work:
        def read(key: Key) -> Rows:
            return self._kept.get(key) or Rows.from_arrays(self.cache.read(key))

        return Work(job, self.metrics, self.options, read)

    def _keep(self, work: Work) -> None:
        with self._keeping:
            for key in work.job.to_measure:
                self._awaited[key] -= 1
                if self._awaited[key]:
                    self._kept[key] = work.rows[key]
                else:
                    self._kept.pop(key, None)

    def _score(self, work: Work) -> Iterator[Outcome]:
        previews = work.job.key(work.preview)

        def preview(index: int) -> bytes:
            return bytes(work.rows[previews].at([(index,)])[0])

        scores = [self._finish(plan, work) for plan in work.plans]
        for task in work.job.tasks:
            yield Outcome(task, scores, None if previews in work.failures else preview)

    def _finish(self, plan: Plan, work: Work) -> Score | Failure:
        def answer(request: Request, key: Key) -> torch.Tensor | list[bytes]:
            stored = work.rows[key].at(request.rows)
            if stored.dtype.kind == "S":
                return stored.tolist()
            rows = torch.from_numpy(stored)
            rows = rows if isinstance(request.signal, FrameSignal) else rows[0]
            return rows if isinstance(request.signal, ClipSignal) else rows.double()

        keys = [work.job.key(request) for request in plan.requests]
        for key in keys:
            if key in work.failures:
                return Failure(work.failures[key])
        score = plan.finish(*map(answer, plan.requests, keys))
        if isinstance(score, Failure) or score.reason or score.features is not None:
            return score
        if math.isfinite(score.value) or score.images:
            return score
        return Failure(f"the score came out as {score.value}")

    def _failed(self, job: Job, error: str) -> Iterator[Outcome]:
        for task in job.tasks:
            name = task.video if task.path else f"the array {task.video}"
            renamed = task.path and task.path.name != Path(task.video).name
            failure = Failure(f"cannot read {task.path if renamed else name}: {error}")
            yield Outcome(task, [failure] * len(self.metrics))
