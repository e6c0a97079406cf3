"""Scoring tasks: one decode per video, on a thread that keeps ahead of the networks."""

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

from kinemetric.engine.cache import Cache, Key
from kinemetric.engine.collector import WholeCollector, WindowCollector
from kinemetric.engine.decode import Moment, in_step
from kinemetric.engine.device import computing, inference
from kinemetric.engine.job import Job, Work
from kinemetric.engine.lanes import side_by_side
from kinemetric.engine.planning import make_jobs, note_what_is_lacking
from kinemetric.engine.prefetch import prefetch
from kinemetric.engine.probe import describe_error
from kinemetric.engine.progress import progress_bar
from kinemetric.engine.rows import Rows
from kinemetric.inputs.task import Task
from kinemetric.networks.weights import in_fetch_order
from kinemetric.signals.signal import ClipSignal, Constant, FrameSignal, Request, Signal
from kinemetric.suites.metric import Failure, Metric, Options, Plan, Score
from kinemetric.video.clip import Role

# Fixed, and never spanning videos, so that a rerun adds the same numbers in the same order.
CPU_BATCH, GPU_BATCH = 16, 64
FRAMES_AHEAD = 8
IN_LANES = ("cuda",)

Event = Work | Moment | dict[Role, str]
"""From the decoding thread: a job's work, its frames, and then the errors of its inputs."""
Measured = tuple[Work, str]
"""With its video's error, if any."""
Advance = Callable[[int], object]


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
        self._loaded: dict[Signal, Callable[..., Any]] = {}
        # What a later job lacks too, such as a source's tracks, is kept for it, cache or no cache.
        self._kept: dict[Key, Rows] = {}
        self._awaited: Counter[Key] = Counter()

    def run(self, tasks: Sequence[Task], progress: bool) -> Generator[Outcome, None, None]:
        """Outcomes as they finish. Every `SetupError` comes before the first of them."""
        with contextlib.closing(self.cache):
            jobs = make_jobs(tasks, self.metrics, self.cache, progress)
            for job in jobs:
                job.precision = self.options.precision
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
                for work, error in measured:
                    self._keep(work)
                    yield from self._failed(work.job, error) if error else self._score(work)

    def _in_order(self, jobs: Sequence[Job], advance: Advance) -> Generator[Measured, None, None]:
        """A GPU waits for any one video's decoder, so it is fed by several."""
        # A tracker keeps a whole video on the device, and so would each lane.
        whole = any(isinstance(s, ClipSignal) and s.weights and not s.gathers for s in self._loaded)
        if whole or self.device.type not in IN_LANES:
            return self._lane(jobs, advance)

        def measure(job: Job, check: Callable[[], None]) -> Measured:
            def step(count: int) -> None:
                check()
                advance(count)

            (measured,) = self._lane([job], step)
            return measured

        def costly(job: Job) -> set[Key]:
            return {key for key, s in job.to_measure.items() if not isinstance(s, Constant)}

        return side_by_side(measure, jobs, costly, self._kept)

    def _lane(self, jobs: Sequence[Job], advance: Advance) -> Generator[Measured, None, None]:
        with contextlib.closing(prefetch(self._decode(jobs), FRAMES_AHEAD)) as events:
            for work in events:
                assert isinstance(work, Work)
                with inference(self.device):
                    error = self._measure(work, events, advance)
                yield work, error

    def _work(self, job: Job) -> Work:
        def read(key: Key) -> Rows:
            return self._kept.get(key) or Rows.from_arrays(self.cache.read(key))

        return Work(job, self.metrics, self.options, read)

    def _load(self, jobs: Sequence[Job]) -> None:
        """Have every network that is needed at hand, and no other."""
        self._awaited.update(key for job in jobs for key in job.to_measure)
        signals = dict.fromkeys(signal for job in jobs for signal in job.to_measure.values())
        needed = in_fetch_order(each for signal in signals for each in signal.weights)
        for weights in needed:
            weights.check_code()
        for weights in needed:
            weights.fetch()
        self._loaded = {signal: self._load_one(signal) for signal in signals}

    def _load_one(self, signal: Signal) -> Callable[..., Any]:
        with inference(self.device), computing(self.device, "fp32"):
            return signal.load(self.device)

    def _turn(self, signal: Signal) -> contextlib.AbstractContextManager[object]:
        precision = signal.precision(self.options.precision)
        return computing(self.device, precision) if signal.weights else contextlib.nullcontext()

    def _decode(self, jobs: Sequence[Job]) -> Generator[Event, None, None]:
        for job in jobs:
            work = self._work(job)
            wanted = work.frames()
            errors: dict[Role, str] = {}
            yield work
            yield from in_step(job.inputs, wanted, self.device, errors)
            yield errors

    def _measure(self, work: Work, events: Iterator[Event], advance: Advance) -> str:
        """Read one job's frames from `events`, and return its video's error, if any."""
        for key in work.lacking():
            if kept := self._kept.get(key):
                work.rows[key] = work.rows[key].joined(kept)
        collectors: dict[Key, WindowCollector | WholeCollector] = {}
        for key, windows in work.lacking().items():
            request = work.requests[key]
            with _failing(work, key):
                # The cache may have lost an entry since the run was planned.
                loaded = self._loaded.get(request.signal) or self._load_one(request.signal)
                turn = partial(self._turn, request.signal)
                collectors[key] = (
                    WindowCollector(request, windows, loaded, self.batch, turn)
                    if isinstance(request.signal, FrameSignal)
                    else WholeCollector(request, loaded, turn)
                )
        left = work.job.frames
        while isinstance(event := next(events), tuple):
            for key, collector in collectors.items():
                if key not in work.failures:
                    with _failing(work, key):
                        collector.feed(*event)
            advance(step := min(1, left))
            left -= step
        advance(left)
        assert isinstance(event, dict)
        for key in list(collectors):
            collector = collectors.pop(key)
            for stream in work.requests[key].streams:
                if stream.role in event:
                    work.failures[key] = work.job.unreadable(stream.role, event[stream.role])
            if key not in work.failures:
                with _failing(work, key):
                    work.rows[key] = work.rows[key].joined(collector.finish())
                    self.cache.write(work.rows[key].to_arrays(), key)
        return event.get("video", "")

    def _keep(self, work: Work) -> None:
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


@contextlib.contextmanager
def _failing(work: Work, key: Key) -> Iterator[None]:
    """A signal that fails on a video takes only its own metrics with it."""
    try:
        yield
    except Exception as error:
        work.failures[key] = f"{work.requests[key].signal.name} failed: {describe_error(error)}"
