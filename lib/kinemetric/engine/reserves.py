"""Scoring further videos of a prompt in place of those that got no value."""

import contextlib
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Sequence
from dataclasses import replace

from kinemetric.engine.run import Engine, Outcome
from kinemetric.inputs.task import Task
from kinemetric.suites.metric import Score


def with_reserves(
    engine: Engine, tasks: Sequence[Task], progress: bool
) -> Generator[Outcome, None, None]:
    """Reserves are called up in their order, and those that are not needed are never read."""
    waiting: dict[object, deque[Task]] = defaultdict(deque)
    for task in tasks:
        if task.reserve:
            waiting[task.model, task.prompt, task.only].append(task)
    due = [task for task in tasks if not task.reserve]
    counted: Counter[object] = Counter()
    while due:
        outcomes, due = engine.run(due, progress), []
        with contextlib.closing(outcomes):
            for outcome in outcomes:
                task, scores, short = outcome.task, list(outcome.scores), False
                for place, (metric, score) in enumerate(zip(engine.metrics, scores, strict=True)):
                    key = task.model, task.prompt, metric.name
                    if isinstance(score, Score) and score.firsts:
                        allowed = score.firsts[: metric.quota - counted[key]]
                        scores[place] = allowed[-1]
                        counted[key] += len(allowed)
                    if task.takes(metric.name):
                        short |= bool(score.reason) or counted[key] < metric.quota
                yield replace(outcome, scores=scores)
                if short and (reserves := waiting[task.model, task.prompt, task.only]):
                    due.append(reserves.popleft())
