"""The real videos that a metric of a set is measured against."""

import hashlib
from collections.abc import Sequence

import torch

from kinemetric.engine.cache import Cache
from kinemetric.engine.planning import make_jobs
from kinemetric.engine.run import Engine
from kinemetric.errors import SetupError
from kinemetric.inputs.collect import Sources, collect
from kinemetric.suites.metric import Metric, Reference, Score


class RealVideos:
    """Found and read before anything is scored, and measured after everything else."""

    def __init__(
        self, given: Sources | int, metrics: Sequence[Metric], cache: Cache, progress: bool
    ) -> None:
        self._rules = [(metric, metric.of_set) for metric in metrics if metric.of_set]
        self._progress = progress
        self._tasks = []
        self._found: dict[str, Reference] = {}
        # The authors' sets are named by their size.
        self.label = str(given) if isinstance(given, int | str) else ""
        if isinstance(given, int) or self.label.isdecimal():
            self._found = {m.name: r.released(self.label) for m, r in self._rules if r.released}
        elif self._rules:
            self._tasks = collect({"reference": given})
            identities = []
            for job in make_jobs(self._tasks, [self._rules[0][0]], cache, progress):
                if error := job.inputs["video"].error:
                    raise SetupError(f"Cannot read the reference {job.tasks[0].video}: {error}")
                identities += [job.inputs["video"].identity] * len(job.tasks)
            if len(identities) < 2:
                raise SetupError("The reference must be two videos or more")
            digest = hashlib.sha256(repr(identities).encode()).hexdigest()
            self.label = f"{len(identities)} videos@{digest[:8]}"

    def references(self, engine: Engine) -> dict[str, Reference]:
        if not self._tasks:
            return self._found
        metrics = [metric for metric, _ in self._rules]
        rows: dict[str, list[torch.Tensor]] = {metric.name: [] for metric in metrics}
        own = Engine(metrics, engine.options, engine.crew, engine.cache)
        # Outcomes come in the order of the videos' content, so their names move no value.
        for outcome in own.run(self._tasks, self._progress):
            for metric, score in zip(metrics, outcome.scores, strict=True):
                if not isinstance(score, Score) or score.features is None:
                    raise SetupError(f"The reference {outcome.task.video} failed: {score.reason}")
                rows[metric.name].append(score.features)
        return {name: Reference(torch.stack(features)) for name, features in rows.items()}
