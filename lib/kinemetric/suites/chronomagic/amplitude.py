"""MTScore: how much a video changes."""

from collections.abc import Callable
from functools import partial

from torch import Tensor
from torch.nn import functional

from kinemetric.kernels.features import CLIP_LOGIT_SCALE
from kinemetric.networks import weights
from kinemetric.signals import clips, embeddings
from kinemetric.signals.signal import Request, Stream
from kinemetric.suites.chronomagic.prompts import PAPER
from kinemetric.suites.metric import Case, Metric, Options, Plan, Score, undefined

LEAST_FRAMES = 4
# The paper's retrieval sentences, which define the metric: five general, then five metamorphic.
SENTENCES = (
    "A conventional video, not a time-condensed video.",
    "A usual video, not an accelerated video sequence.",
    "A normal video, not a time-lapse video.",
    "A standard video, not a time-lapse.",
    "An ordinary video, different from a fast-motion video.",
    "A time-lapse video, distinct from a regular recording.",
    "A time-lapse footage, not your typical video.",
    "A fast-motion video, unlike a standard video.",
    "A time-condensed video, not a conventional video.",
    "An accelerated video sequence, not a usual video.",
)
GENERAL = 5
TERMS = [f"p{number}" for number in range(len(SENTENCES))]
CAVEAT = (
    "Our MTScore does not compare with published ones, since the released code does not load "
    "InternVideo2's trained weights."
)
TEXTS = clips.internvideo_texts(*SENTENCES)
CLIP_TEXTS = embeddings.text_pairs(
    weights.CLIP_B32, *zip(SENTENCES[:GENERAL], SENTENCES[GENERAL:], strict=True)
)


def _retrieval(video: Tensor, texts: Tensor) -> Score:
    similarity = functional.cosine_similarity(video.double(), texts, dim=-1)
    chances = (CLIP_LOGIT_SCALE * similarity).softmax(0)
    value = min(1.0, float(chances[GENERAL:].sum()))
    return Score(value, terms=dict(zip(TERMS, chances.tolist(), strict=True)))


def _official(case: Case) -> Plan:
    frames = Stream(frames=clips.internvideo_frames(case.frames))
    return Plan([Request(clips.INTERNVIDEO, of=(frames,)), Request(TEXTS)], _retrieval)


def sampled_embeddings(case: Case) -> Request:
    """What every stand-in of the suite reads."""
    return Request(
        embeddings.CLIP_B32,
        [(index,) for index in clips.middle_frames(case.frames, clips.UMT_FRAMES)],
    )


def _change(case: Case) -> Plan:
    def finish(features: Tensor) -> Score:
        # Half the squared distance of unit vectors is one minus their cosine.
        return Score(float(functional.pdist(functional.normalize(features)).square().mean() / 2))

    return Plan([sampled_embeddings(case)], finish)


def _clip_retrieval(case: Case) -> Plan:
    def finish(features: Tensor, pairs: Tensor) -> Score:
        return _retrieval(
            functional.normalize(features).mean(0), pairs.transpose(0, 1).flatten(0, 1)
        )

    return Plan([sampled_embeddings(case), Request(CLIP_TEXTS)], finish)


def _checked(plan: Callable[[Case], Plan], case: Case, options: Options) -> Plan:
    if case.frames < LEAST_FRAMES:
        return undefined(f"too short: it needs {LEAST_FRAMES} frames and has {case.frames}")
    return plan(case)


_metric = partial(Metric, paper=PAPER, decimals=3)
METRICS = [
    _metric(
        name="chronomagic.mtscore",
        about="InternVideo2's probability that the video is a time-lapse",
        signals=(clips.INTERNVIDEO, TEXTS),
        plan=partial(_checked, _official),
        caveat=CAVEAT,
    ),
    _metric(
        name="chronomagic.mtscore~clip_change",
        about="The mean distance between CLIP ViT-B/32's embeddings of twelve of its frames",
        signals=(embeddings.CLIP_B32,),
        plan=partial(_checked, _change),
        bounds=(0, 2),
    ),
    _metric(
        name="chronomagic.mtscore~clip_b32",
        about="CLIP ViT-B/32's probability that the frames are of a time-lapse; it sees no motion",
        signals=(embeddings.CLIP_B32, CLIP_TEXTS),
        plan=partial(_checked, _clip_retrieval),
    ),
]
