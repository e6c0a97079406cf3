"""One run over a list of tasks: the engine, any judge, and the tables."""

import contextlib
import logging
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import torch

from kinemetric.engine.cache import Cache
from kinemetric.engine.crews import hired
from kinemetric.engine.device import plain_torch
from kinemetric.engine.judging import Panel, with_comparison_set
from kinemetric.engine.order import Crew
from kinemetric.engine.reference import RealVideos
from kinemetric.engine.reserves import with_reserves
from kinemetric.engine.run import Engine, Outcome
from kinemetric.errors import SetupError
from kinemetric.inputs.collect import PathLike, Sources
from kinemetric.inputs.groups import grouped
from kinemetric.inputs.task import Task
from kinemetric.judge.client import COUNTS, Client, DryClient
from kinemetric.judge.settings import Judge
from kinemetric.result import Result
from kinemetric.results import files
from kinemetric.results.provenance import describe_run
from kinemetric.results.recorder import Recorder
from kinemetric.storage import check_writable
from kinemetric.suites.metric import Metric, Options

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    metrics: Sequence[Metric]
    options: Options
    judge: Judge
    networks: str = "official"
    device: str | torch.device = "cpu"
    cache: bool = True
    progress: bool = True
    workers: int = 1
    scheduler: str | None = None

    def score(
        self,
        tasks: Sequence[Task],
        out: PathLike | None,
        overwrite: bool,
        reference: Sources | int = 1649,
        remarks: Sequence[str] = (),
    ) -> Result:
        wanted = self.device, self.options.precision, self.workers, self.scheduler
        with plain_torch(), hired(*wanted) as crew:
            return self._score(crew, tasks, out, overwrite, reference, remarks)

    def _score(
        self,
        crew: Crew,
        tasks: Sequence[Task],
        out: PathLike | None,
        overwrite: bool,
        reference: Sources | int,
        remarks: Sequence[str],
    ) -> Result:
        chosen = [with_comparison_set(metric, tasks) for metric in self.metrics]
        store = Cache(self.cache)
        real = RealVideos(reference, chosen, store, self.progress)
        options = replace(self.options, reference=real.label, precision=crew.precision)
        engine = Engine(chosen, options, crew, store)
        client = Client(self.judge) if any(metric.procedure for metric in chosen) else None
        outcomes = self._outcomes(engine, tasks, client)
        if out is not None:
            out = Path(out).expanduser()
            check_writable(out)
            if not overwrite:
                signed = [(metric.name, metric.signature(options)) for metric in chosen]
                rows = (
                    (task.model, video, name, signature)
                    for task in tasks
                    for video in (task.video, "")
                    for name, signature in signed
                    if task.has_row(name)
                )
                files.check_nothing_is_dropped(out, rows)

        recorder = Recorder(tasks, chosen, options)
        with contextlib.closing(outcomes):
            for outcome in outcomes:
                recorder.add(outcome)
        run = describe_run(chosen, options, crew.device, self.networks, crew.hardware)
        run |= {"judge": client.usage()} if client else {}
        seconds = [task.seconds for task in tasks if task.seconds]
        run |= {"seconds": [min(seconds), max(seconds)]} if seconds else {}
        run |= {"remarks": list(remarks)} if remarks else {}
        result = Result(**vars(recorder.tables(run, options.seed, real.references(engine))))
        if out is not None:
            result.save(out, overwrite)
        return result

    def estimate(self, tasks: Sequence[Task]) -> pd.DataFrame:
        if not (judged := [metric for metric in self.metrics if metric.procedure]):
            raise SetupError("None of these metrics asks a judge, so there is nothing to estimate.")
        engine = Engine(judged, self.options, torch.device("cpu"), Cache(self.cache))
        client = DryClient(self.judge)
        lost = [
            (outcome.task.video, score.reason)
            for outcome in self._outcomes(engine, tasks, client)
            for metric, score in zip(judged, outcome.scores, strict=True)
            if score.reason and outcome.task.has_row(metric.name)
        ]
        if lost:
            log.warning("Scores that would be missing: %d, such as %s: %s", len(lost), *lost[0])
        return pd.DataFrame.from_dict(client.usage(), "index", columns=COUNTS).rename_axis("model")

    def _outcomes(
        self, engine: Engine, tasks: Sequence[Task], client: Client | None
    ) -> Generator[Outcome, None, None]:
        """Nothing is read or sent until the first is asked for."""
        if not client:
            return with_reserves(engine, tasks, self.progress)
        tasks = grouped(tasks)
        panel = Panel(engine.metrics, client, self.options.seed)
        return panel.judge(engine.run(tasks, self.progress), tasks, self.progress)
