"""Every metric by name, and the rules that turn what a user typed into metrics."""

import difflib
import logging
from collections.abc import Iterable, Sequence

from kinemetric.errors import SetupError
from kinemetric.inputs.task import Task
from kinemetric.judge.settings import Judge
from kinemetric.networks.weights import Weights
from kinemetric.suites import (
    chronomagic,
    editing,
    vbench,
    vbench_i2v,
    vbench_long,
    vbench_trust,
    vde,
    videobench,
)
from kinemetric.suites.judged import seated
from kinemetric.suites.metric import Metric

log = logging.getLogger(__name__)

METRICS = {
    metric.name: metric
    for suite in (
        vbench,
        vbench_long,
        vbench_i2v,
        vbench_trust,
        vde,
        editing,
        chronomagic,
        videobench,
    )
    for metric in suite.METRICS
}
QUICK = (
    "vbench.subject_consistency",
    "vbench.background_consistency",
    "vbench.temporal_flickering",
    "vbench.motion_smoothness~dis",
    "vbench.dynamic_degree~dis",
    "vbench.imaging_quality~sharp_clip",
)
# Where a metric has several stand-ins, the first is its portable form.
STAND_INS = {m.official_name: m for m in reversed(METRICS.values()) if m.is_stand_in}


def select(
    names: str | Iterable[str] | None,
    networks: str = "official",
    judge: Judge | None = None,
    tasks: Sequence[Task] = (),
) -> list[Metric]:
    """Metrics for names of metrics or suites, which may be joined by commas."""
    if networks not in ("official", "portable"):
        raise SetupError(f"networks must be official or portable, not {networks!r}")
    joined = names if isinstance(names, str) else ",".join(QUICK if names is None else names)
    chosen: list[Metric] = []
    for name in joined.replace(",", " ").lower().split():
        members = [metric for metric in METRICS.values() if metric.suite == name]
        # A suite that can be had for nothing spends money only on a judge that was named.
        free = [] if judge and judge.is_named else [m for m in members if not m.procedure]
        suite = [m.official_name for m in free or members if _fits(m, networks, tasks)]
        lost = [m.name for m in members if not m.portable and _fits(m, "official", tasks)]
        if lost and tasks and networks == "portable":
            log.warning("Left out, having no portable form: %s.", ", ".join(lost))
        if needy := [m for m in members if tasks and not _fits(m, "official", tasks)]:
            count, needs = len({m.official_name for m in needy}), needy[0].needs[0]
            log.warning(
                "%s: %d metrics are left out. They need a manifest's %s, or the like.",
                name,
                count,
                needs,
            )
        chosen += [_metric(each, networks) for each in (suite if members else [name])]
    if not chosen and tasks:
        raise SetupError(
            f"No metric of {joined} fits these videos. A manifest gives what they need."
        )
    if not chosen:
        raise SetupError("No metric was named. `kinemetric list` shows them all.")
    return list({m.name: seated(m, judge or Judge(), networks) for m in chosen}.values())


def select_in_suite(
    suite: str, names: str | None, networks: str, judge: Judge | None = None
) -> list[Metric]:
    """For a suite's own command, where names may leave out the suite."""
    short = [name.removeprefix(f"{suite}.") for name in (names or "").replace(",", " ").split()]
    return select(
        [suite] if names is None else [f"{suite}.{name}" for name in short], networks, judge
    )


def weights_of(metrics: Iterable[Metric]) -> list[Weights]:
    return list(dict.fromkeys(each for metric in metrics for each in metric.weights))


def _fits(metric: Metric, networks: str, tasks: Sequence[Task]) -> bool:
    offered = any(task.given.issuperset(metric.needs) for task in tasks)
    possible = metric.portable or networks == "official"
    return possible and (offered or not (tasks and metric.if_given))


def _metric(name: str, networks: str) -> Metric:
    if networks == "portable" and name in STAND_INS:
        return STAND_INS[name]
    if name in METRICS and networks == "portable" and not METRICS[name].portable:
        raise SetupError(f"{name} has no portable form")
    if name in METRICS:
        return METRICS[name]
    known = {*METRICS, *(metric.suite for metric in METRICS.values())}
    close = sorted(each for each in known if each.endswith(f".{name}"))
    close = close or difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean {close[0]}? " if close else ""
    raise SetupError(f"There is no metric or suite {name}. {hint}`kinemetric list` shows them all.")
