"""Putting sampled frames before a judge, group by group, while the decoding goes on."""

import contextlib
import hashlib
import logging
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Any

from kinemetric.engine.progress import progress_bar
from kinemetric.engine.run import Outcome
from kinemetric.errors import UnavailableError
from kinemetric.inputs.task import Task
from kinemetric.judge.client import Client, read, text_of
from kinemetric.judge.forms import Form, UnusableError
from kinemetric.judge.messages import Message
from kinemetric.judge.procedure import LABEL, REASON, Procedure, Shown, Sitting
from kinemetric.suites.metric import Failure, Metric, Score

log = logging.getLogger(__name__)

Scores = list[Score | Failure]


def with_comparison_set(metric: Metric, tasks: Sequence[Task]) -> Metric:
    if not metric.procedure or metric.procedure.shows == "alone":
        return metric
    models = tuple(sorted({task.model for task in tasks if task.takes(metric.name)}))
    return replace(metric, procedure=replace(metric.procedure, compared=models))


@dataclass(frozen=True)
class _Hearing:
    """One sitting's scores, and where they belong among a group's outcomes."""

    column: int
    rows: list[int]
    scores: Future[Scores]


class Panel:
    def __init__(self, metrics: Sequence[Metric], client: Client, seed: int) -> None:
        """Raises whatever would keep the judge from being asked."""
        self._procedures = {n: m.procedure for n, m in enumerate(metrics) if m.procedure}
        self._names = [metrics[column].name for column in self._procedures]
        self._client, self._seed = client, seed
        client.check()
        try:
            self._texts = {n: each.wording.read() for n, each in self._procedures.items()}
        except UnavailableError as error:
            advice = "For Kinemetric's own wording of the rubric, pass --rubric portable."
            raise UnavailableError(f"{error}. {advice}", error.needs) from error
        self._workers = client.judge.concurrency
        if client.judge.max_calls is not None:
            # A small cap should buy a few scores, and not the first step of many.
            longest = max(each.calls for each in self._procedures.values())
            self._workers = max(1, min(self._workers, client.judge.max_calls // longest))

    def judge(
        self, outcomes: Generator[Outcome, None, None], tasks: Sequence[Task], progress: bool
    ) -> Generator[Outcome, None, None]:
        """The same outcomes, with scores in place of their images."""
        sizes = Counter(task.group for task in tasks)
        gathering: dict[str, list[Outcome]] = defaultdict(list)
        groups: deque[tuple[list[Outcome], list[_Hearing]]] = deque()
        pending: set[Future[Scores]] = set()

        def settle(room: int) -> Iterator[Outcome]:
            nonlocal pending
            while True:
                full = len(pending) > room
                done, pending = wait(pending, None if full else 0, FIRST_COMPLETED)
                bar.update(sum(len(future.result()) for future in done))
                while groups and not any(each.scores in pending for each in groups[0][1]):
                    yield from _decided(*groups.popleft())
                if not full:
                    return

        def stop() -> None:
            if not self._client.halted and any(future.running() for future in pending):
                log.warning("Waiting for the calls that are out, to keep their replies")
            self._client.halt("the run was stopped")

        with contextlib.ExitStack() as stack:
            bar = stack.enter_context(progress_bar("Judging", "score", self._due(tasks), progress))
            stack.callback(outcomes.close)
            stack.callback(self._client.close)
            pool = ThreadPoolExecutor(self._workers)
            stack.callback(pool.shutdown, cancel_futures=True)
            stack.callback(stop)
            for outcome in outcomes:
                gathering[name := outcome.task.group].append(outcome)
                if len(gathering[name]) == sizes[name]:
                    hearings = list(self._open(pool, group := gathering.pop(name)))
                    groups.append((group, hearings))
                    heard = sum(len(each.rows) for each in hearings)
                    bar.update(self._due([each.task for each in group]) - heard)
                    pending.update(each.scores for each in hearings)
                yield from settle(2 * self._workers)
            yield from settle(0)

    def _due(self, tasks: Sequence[Task]) -> int:
        return sum(task.takes(name) for task in tasks for name in self._names)

    def _open(self, pool: ThreadPoolExecutor, group: list[Outcome]) -> Iterator[_Hearing]:
        for column, procedure in self._procedures.items():
            videos = {
                row: Shown(outcome.task.prompt, score.images)
                for row, outcome in enumerate(group)
                if isinstance(score := outcome.scores[column], Score) and score.images
            }
            order = sorted(videos, key=lambda row: (self._lot(videos[row]), group[row].task.model))
            scored = [row for row in order if not group[row].task.example]
            shown = {"examples": order, "unscored examples": [r for r in order if r not in scored]}
            joint = procedure.shows == "jointly"
            absent = sorted(set(procedure.compared) - {group[row].task.model for row in order})
            note = f"judged with no video of {', '.join(absent)} beside it" if absent else ""
            for rows in [order] if joint and scored else [[row] for row in scored]:
                others = [row for row in shown.get(procedure.shows, []) if row not in rows]
                scores = pool.submit(
                    self._sit,
                    procedure,
                    self._texts[column],
                    [videos[row] for row in rows],
                    [videos[row] for row in others],
                    note,
                )
                yield _Hearing(column, rows, scores)

    def _lot(self, video: Shown) -> bytes:
        """A place in a seeded order. Names do not enter it, so renaming a model costs nothing."""
        return hashlib.sha256(b"".join([b"%d" % self._seed, *video.images.values()])).digest()

    def _sit(
        self,
        procedure: Procedure,
        texts: Mapping[str, str],
        videos: list[Shown],
        examples: list[Shown],
        note: str,
    ) -> Scores:
        replies: dict[str, str] = {}

        def ask(
            step: str, messages: list[Message], form: Form, questioner: bool = False
        ) -> Mapping[str, Any]:
            model = procedure.questioner if questioner else procedure.judge
            completion = self._client.ask(model, messages, form, questioner)
            replies[step] = text_of(completion)
            return read(completion, form)

        try:
            verdicts = procedure.converse(Sitting(ask, texts, videos, examples))
        except UnusableError as error:
            return [Failure(str(error), replies)] * len(videos)
        scores: Scores = []
        for label, verdict in verdicts.items():
            own = replies | ({LABEL: label} if len(videos) > 1 else {})
            if isinstance(verdict, UnusableError):
                scores.append(Failure(str(verdict), own))
            else:
                scores.append(
                    Score(verdict.score, note=note, replies=own | {REASON: verdict.reason})
                )
        return scores


def _decided(group: list[Outcome], hearings: list[_Hearing]) -> Iterator[Outcome]:
    table = [list(outcome.scores) for outcome in group]
    for hearing in hearings:
        for row, score in zip(hearing.rows, hearing.scores.result(), strict=True):
            table[row][hearing.column] = score
    return (replace(outcome, scores=scores) for outcome, scores in zip(group, table, strict=True))
