"""Flickering behind VBench's static filter, which keeps motion from counting as flicker."""

from dataclasses import replace

from torch import Tensor

from kinemetric import kernels
from kinemetric.signals import flow, raft
from kinemetric.signals.signal import Request
from kinemetric.suites.metric import Case, Failure, Metric, Options, Plan, Score

MOVES = "it moves, so the static filter leaves it out"
FILTERS = {
    "official": ("", raft.RAFT_STATIC_FLOW, raft.RAFT_STATIC_FLOW_BACK),
    "portable": ("~dis", flow.DIS_STATIC_FLOW, flow.DIS_STATIC_FLOW_BACK),
}


def filtered(flickering: Metric, networks: str) -> Metric:
    stand_in, forth, back = FILTERS[networks]

    def plan(case: Case, options: Options) -> Plan:
        if not (inner := flickering.plan(case, options)).requests:
            return inner
        ends = [(0, case.frames - 1)]

        def finish(steps: Tensor, out: Tensor, home: Tensor, *rest: Tensor) -> Score | Failure:
            still = kernels.is_static(steps, out.maximum(home)[0], case.short_side)
            return inner.finish(*rest) if still else Score(reason=MOVES)

        flows = Request(forth, inner.requests[0].windows), Request(forth, ends), Request(back, ends)
        return Plan([*flows, *inner.requests], finish)

    return replace(
        flickering,
        name=flickering.name + stand_in,
        about=f"{flickering.about}, on the videos that pass the static filter",
        signals=(*flickering.signals, forth, back),
        plan=plan,
    )
