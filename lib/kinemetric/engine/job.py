"""What one distinct task needs: its metrics' plans, and the signals still to be measured."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from kinemetric.engine.cache import Key
from kinemetric.engine.order import Delivery, Order
from kinemetric.engine.probe import DECODING, Probed
from kinemetric.engine.rows import Rows
from kinemetric.inputs.task import Task
from kinemetric.signals.pixels import PREVIEW
from kinemetric.signals.signal import Request, Signal, Window
from kinemetric.suites.metric import Case, Metric, Options, Plan, failed, undefined
from kinemetric.video.clip import Role


@dataclass
class Job:
    """Tasks with the same content share a job."""

    tasks: list[Task]
    inputs: dict[Role, Probed]
    texts: dict[str, str]
    precision: str = "fp32"
    to_measure: dict[Key, Signal] = field(default_factory=dict)
    frames: int = 0
    """How many it has to measure."""

    def key(self, request: Request) -> Key:
        """The role is left out, so a source shares its entries with the same file as a video."""
        streams = [(self.inputs[s.role].identity, s.fit, s.frames) for s in request.streams]
        made = (s.clipping for s in request.streams if s.clipping)
        return DECODING, request.signal.key(self.precision), request.arguments, *streams, *made

    def unreadable(self, role: Role, cause: str) -> str:
        path = self.inputs[role].input.path
        return f"cannot read the {role}{f' {path}' if path else ''}: {cause}"

    def plan(self, metric: Metric, options: Options) -> Plan:
        if not self.tasks[0].takes(metric.name):
            return undefined("the metric does not apply to it")
        video = self.inputs["video"].info
        assert video
        facts: dict[str, Any] = dict(vars(video), fps=video.fps or options.fps, **self.texts)
        facts["cuts"] = self.inputs["video"].cuts if metric.scenes else ()
        for role, each in self.inputs.items():
            if each.error and role in (*metric.needs, *metric.uses):
                return failed(self.unreadable(role, each.error))
            if role != "video":
                facts[role] = each.info
        if missing := [name for name in metric.needs if not facts.get(name)]:
            return undefined(f"no {' or '.join(missing)} was given")
        return metric.plan(Case(**facts), options)


class Work:
    """A job's plans and stored rows. They are large, so they live only while it is at hand."""

    def __init__(
        self, job: Job, metrics: Sequence[Metric], options: Options, read: Callable[[Key], Rows]
    ) -> None:
        self.job = job
        self.plans = [job.plan(metric, options) for metric in metrics]
        requests = [request for plan in self.plans for request in plan.requests]
        of_video = (r for r in requests if any(stream.source == "video" for stream in r.streams))
        shown = {index for request in of_video for window in request.windows for index in window}
        for clipping in {s.clipping for r in requests for s in r.streams if s.clipping}:
            shown |= {clip.source[end] for clip in clipping.clips for end in (0, -1)}
        self.preview = Request(PREVIEW, [(index,) for index in shown])
        asked: dict[Key, Request] = {}
        wanted: dict[Key, set[Window]] = defaultdict(set)
        for request in (*requests, self.preview):
            asked.setdefault(key := job.key(request), request)
            wanted[key].update(request.rows)
        self.rows = {key: read(key) for key, windows in wanted.items() if windows}
        self.failures: dict[Key, str] = {}
        lacking = {key: rows.lacking(wanted[key]) for key, rows in self.rows.items()}
        lacking = {key: windows for key, windows in lacking.items() if windows}
        self.order = Order(job.inputs, {key: asked[key] for key in lacking}, lacking)

    def receive(self, delivery: Delivery) -> None:
        for key, rows in (*delivery.borrowed.items(), *delivery.rows.items()):
            self.rows[key] = self.rows[key].joined(rows)
        self.failures |= delivery.failures
        for key, request in self.order.requests.items():
            for role in (stream.role for stream in request.streams):
                if role in delivery.unreadable:
                    self.failures[key] = self.job.unreadable(role, delivery.unreadable[role])
