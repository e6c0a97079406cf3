"""The quality of the edited video alone, at its own size."""

import numpy as np
from torch import Tensor

from kinemetric import kernels
from kinemetric.signals import dover, flow, pixels
from kinemetric.signals.signal import Request, Stream
from kinemetric.suites.editing.alignment import SMALL
from kinemetric.suites.metric import Case, Metric, Options, Plan, Score, undefined
from kinemetric.suites.vbench.quality import BEAUTY, CLEANNESS

PAPER = "DOVER (Wu et al., 2023)"
SAMPLES = 16
TECHNICAL_SHARE = 0.61
# The error of predicting a frame from its neighbours at which technical quality is halved.
HALVING_ERROR = 0.05


def _dover(case: Case, options: Options) -> Plan:
    if case.short_side < dover.PATCH:
        return undefined(f"too small: it needs {dover.PATCH} pixels a side")
    frames = tuple(np.unique(dover.sample_frames(case.frames, options.seed)).tolist())
    arguments = (case.frames, options.seed, options.editing.dover_antialias == "on")
    request = Request(dover.DOVER, (), (Stream(frames=frames),), arguments)
    return Plan([request], lambda raw: Score(float(kernels.dover_fusion(*raw.double()))))


def _stand_in(case: Case, options: Options) -> Plan:
    if case.frames < 3:
        return undefined(f"too short: it needs 3 frames and has {case.frames}")
    middles = np.unique(np.linspace(1, case.frames - 2, SAMPLES).round().astype(int)).tolist()
    singles = [(index,) for index in middles]

    def finish(
        sharpness: Tensor, features: Tensor, errors: Tensor, cleanness: Tensor, beauty: Tensor
    ) -> Score:
        steadiness = 0.5 ** (errors / HALVING_ERROR)
        technical = sharpness * kernels.preference(features, cleanness) * steadiness
        return Score(
            float(kernels.preference(features, beauty).lerp(technical, TECHNICAL_SHARE).mean())
        )

    requests = [
        Request(pixels.SHARPNESS, singles),
        Request(SMALL.image, singles),
        Request(flow.DIS_MIDPOINT_ERROR, [(i - 1, i, i + 1) for i in middles]),
        Request(CLEANNESS),
        Request(BEAUTY),
    ]
    return Plan(requests, finish)


METRICS = [
    Metric(
        name="editing.dover",
        about="DOVER's overall quality, which fuses a technical and an aesthetic view",
        paper=PAPER,
        signals=(dover.DOVER,),
        plan=_dover,
        factor=100,
        decimals=2,
        options=("protocol", "seed"),
    ),
    Metric(
        name="editing.dover~sharp_clip",
        about="Sharpness, steadiness and CLIP ViT-B/32's view of cleanness and beauty, fused",
        paper=PAPER,
        signals=(
            pixels.SHARPNESS,
            SMALL.image,
            flow.DIS_MIDPOINT_ERROR,
            CLEANNESS,
            BEAUTY,
        ),
        plan=_stand_in,
        factor=100,
        decimals=2,
    ),
]
