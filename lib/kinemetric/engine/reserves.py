"""Scoring further videos of a prompt in place of those that got no value."""

import contextlib
from collections import defaultdict, deque
from collections.abc import Generator, Sequence

from kinemetric.engine.run import Engine, Outcome
from kinemetric.inputs.task import Task


def with_reserves(
    engine: Engine, tasks: Sequence[Task], progress: bool
) -> Generator[Outcome, None, None]:
    """Reserves are called up in their order, and those that are not needed are never read."""
    waiting: dict[object, deque[Task]] = defaultdict(deque)
    for task in tasks:
        if task.reserve:
            waiting[task.model, task.prompt, task.only].append(task)
    due = [task for task in tasks if not task.reserve]
    while due:
        outcomes, due = engine.run(due, progress), []
        with contextlib.closing(outcomes):
            for outcome in outcomes:
                yield outcome
                task, scores = outcome.task, zip(engine.metrics, outcome.scores, strict=True)
                reserves = waiting[task.model, task.prompt, task.only]
                if reserves and any(s.reason for metric, s in scores if task.takes(metric.name)):
                    due.append(reserves.popleft())
