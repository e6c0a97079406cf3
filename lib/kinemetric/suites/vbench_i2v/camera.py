"""Whether the camera moves as it was asked to, judged by four points at the frame's edges."""

import re
from functools import partial

from torch import Tensor

from kinemetric.signals import tracks
from kinemetric.signals.signal import ClipSignal, Request, Stream
from kinemetric.suites.metric import Case, Metric, Options, Plan, Score, failed, undefined
from kinemetric.suites.vbench_i2v.dimensions import CAMERA, PAPER

GRID = 10
# The top and bottom points, and then the left and right ones, in a grid that is listed by row.
PAIRS = ([5, 95], [50, 59])
LEAST_SHIFT = 0.005
MOTIONS = {
    "pan_left": "camera pans left",
    "pan_right": "camera pans right",
    "tilt_up": "camera tilts up",
    "tilt_down": "camera tilts down",
    "zoom_in": "camera zooms in",
    "zoom_out": "camera zooms out",
    "static": "camera static",
}
CHOICES = ", ".join(map(repr, MOTIONS.values()))


def motion_in(prompt: str) -> str:
    return next((name for name, phrase in MOTIONS.items() if phrase in prompt.lower()), "")


def motion_named(target: str) -> str:
    """From `pan_left`, `pan left`, `camera pans left` and the like. Empty if it is none."""
    name = re.sub(r"^camera_|s(?=_)", "", re.sub(r"[\W_]+", "_", target.lower()).strip("_"))
    return name if name in MOTIONS else ""


def motions_seen(places: Tensor, short_side: int) -> set[str]:
    """T x 100 x 2 tracks in pixels to VBench's labels, of which there may be several."""
    shifts = places[-1].long() - places[0].long()
    signs = shifts.sign() * (shifts.abs().double() > LEAST_SHIFT * short_side)
    seen = set()
    for pair, axis in zip(PAIRS, (1, 0), strict=True):
        x, y = both = signs[pair].T.tolist()
        rules = {
            "pan_left": x == [1, 1],
            "pan_right": x == [-1, -1],
            "tilt_up": y == [1, 1],
            "tilt_down": y == [-1, -1],
            "zoom_in": both[axis] == [-1, 1],
            "zoom_out": both[axis] == [1, -1],
            "static": not any(x + y),
        }
        seen |= {name for name, holds in rules.items() if holds} or {"None"}
    return seen - {"static", "None"} or ({"None"} if "None" in seen else seen)


def _plan(signal: ClipSignal, case: Case, options: Options) -> Plan:
    if not (target := motion_named(case.camera)):
        return failed(f"its camera must be one of {CHOICES}, not {case.camera!r}")
    if case.frames < 2:
        return undefined("too short: it needs 2 frames and has 1")

    def finish(found: Tensor) -> Score:
        seen = motions_seen(found[..., :2], case.short_side)
        return Score(float(target in seen), terms=dict.fromkeys(sorted(seen), 1.0))

    return Plan([Request(signal, (), (Stream(frames=range(case.frames)),), (GRID,))], finish)


METRICS = [
    Metric(
        name=f"vbench_i2v.{CAMERA}{stand_in}",
        about=f"1 if the frame's edges move as the camera was asked to, by {tracker}, else 0",
        paper=PAPER,
        signals=(signal,),
        plan=partial(_plan, signal),
        needs=("camera",),
        if_given=True,
        factor=100,
        decimals=2,
    )
    for stand_in, tracker, signal in [
        ("", "CoTracker2", tracks.COTRACKER2),
        ("~dis", "DIS optical flow", tracks.DIS_STEADY_TRACKS),
    ]
]
