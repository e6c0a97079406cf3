"""What the semantic dimensions share: their frames, their records, and a mean over frames."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kinemetric.signals.clips import middle_frames
from kinemetric.signals.signal import Request, Signal, Window
from kinemetric.suites.metric import Case, Metric, Options, Plan, Score, Trace
from kinemetric.suites.vbench.dimensions import COMPANION, DIMENSIONS, PAPER

FRAMES = 16


def sampled(signal: Signal, case: Case, count: int = FRAMES) -> Request:
    """A shorter video's last frame is repeated, and so counts more than once."""
    frames = middle_frames(case.frames, count)
    return Request(signal, [(index,) for index in frames + frames[-1:] * (count - len(frames))])


def frame_mean(values: Sequence[float], windows: Sequence[Window], **more: Any) -> Score:
    scores = np.array(values, float)
    trace = Trace(windows, scores, windows[int(scores.argmin())])
    return Score(float(scores.mean()), trace=trace, **more)


def by_frame(values: Sequence[float]) -> dict[str, float]:
    """The terms of those dimensions whose result files list every frame."""
    return {f"frame_{number}": float(value) for number, value in enumerate(values)}


def semantic(
    name: str,
    about: str,
    signals: tuple[Signal, ...],
    plan: Callable[[Case], Plan],
    needs: str,
    curve: str = "the score at each sampled frame",
    **more: Any,
) -> Metric:
    def planned(case: Case, options: Options) -> Plan:
        return plan(case)

    return Metric(
        name=f"vbench.{name}",
        about=about,
        paper=PAPER if name.partition("~")[0] in DIMENSIONS else COMPANION,
        signals=signals,
        plan=planned,
        needs=tuple(needs.split()),
        if_given=True,
        factor=100,
        decimals=2,
        curve=curve,
        **more,
    )
