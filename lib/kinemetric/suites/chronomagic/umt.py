"""UMTScore and UMT-FVD, from one pass of UMT."""

import functools
import math
import random
from dataclasses import replace
from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric import kernels
from kinemetric.networks import weights
from kinemetric.signals import clips, embeddings
from kinemetric.signals.signal import Request, Stream
from kinemetric.suites.chronomagic.amplitude import sampled_embeddings
from kinemetric.suites.chronomagic.prompts import PAPER, released_features
from kinemetric.suites.metric import Case, Metric, Options, Plan, Score, SetRule, undefined

SUBSET_SIZES = (32, 64, 128, 256, 300, 512, 1024)
SEEDS = (12, 22, 32, 42)
SET_CAVEAT = (
    "UMT-FVD falls as either set grows, so it has no interval; compare it only at equal n and "
    "reference."
)
CLIP_PROMPT = embeddings.text_embedding(weights.CLIP_B32)


def subset_distances(generated: Tensor, real: Tensor) -> dict[tuple[int, int], float]:
    """The Fréchet distance for each subset size and seed. Sets no larger are taken whole."""

    @functools.cache
    def distance(size: int, seed: int) -> float:
        def subset(rows: Tensor) -> Tensor:
            return (
                rows[random.Random(seed).sample(range(len(rows)), size)]
                if len(rows) > size
                else rows
            )

        return float(kernels.frechet_distance(subset(generated), subset(real)))

    most = max(len(generated), len(real))
    return {
        (size, seed): distance(size, seed) if size < most else distance(most, 0)
        for size in SUBSET_SIZES
        for seed in SEEDS
    }


def _mean_distance(generated: Tensor, real: Tensor) -> float:
    return fmean(subset_distances(generated, real).values())


def _pass(case: Case) -> Request:
    frames = Stream(frames=clips.middle_frames(case.frames, clips.UMT_FRAMES))
    return Request(clips.UMT, of=(frames,), arguments=(case.prompt,))


def _score(case: Case, options: Options) -> Plan:
    return Plan([_pass(case)], lambda output: Score(float(output[0])))


def _features(case: Case, options: Options) -> Plan:
    return Plan([_pass(case)], lambda output: Score(features=output[1:]))


def _clip_score(case: Case, options: Options) -> Plan:
    def finish(frames: Tensor, text: Tensor) -> Score:
        return Score(float(functional.cosine_similarity(frames, text, dim=-1).mean()))

    return Plan([sampled_embeddings(case), Request(CLIP_PROMPT, arguments=(case.prompt,))], finish)


def _clip_features(case: Case, options: Options) -> Plan:
    if options.reference.isdecimal():
        return undefined(
            "the authors' features are UMT's: give a folder of real videos as reference"
        )

    def finish(frames: Tensor) -> Score:
        steps = frames.diff(dim=0).abs().sum(0) / max(1, len(frames) - 1)
        return Score(features=torch.cat([frames.mean(0), steps]))

    return Plan([sampled_embeddings(case)], finish)


_SCORE = Metric(
    name="chronomagic.umtscore",
    about="UMT's logit that the video matches the first 31 word pieces of its prompt",
    paper=PAPER,
    signals=(clips.UMT,),
    plan=_score,
    needs=("prompt",),
    bounds=(-math.inf, math.inf),
    decimals=3,
)
_DISTANCE = Metric(
    name="chronomagic.umt_fvd",
    about="The Fréchet distance between UMT's features of a model's videos and of real ones",
    paper=PAPER,
    signals=(clips.UMT,),
    plan=_features,
    uses=("prompt",),
    higher_is_better=False,
    bounds=(0, math.inf),
    decimals=2,
    of_set=SetRule(_mean_distance, released_features),
    caveat=SET_CAVEAT,
    options=("reference",),
)
METRICS = [
    _SCORE,
    replace(
        _SCORE,
        name="chronomagic.umtscore~clip_b32",
        about="CLIP ViT-B/32's similarity of twelve frames to the prompt",
        signals=(embeddings.CLIP_B32, CLIP_PROMPT),
        plan=_clip_score,
        bounds=(-1, 1),
        factor=100,
        decimals=2,
    ),
    _DISTANCE,
    replace(
        _DISTANCE,
        name="chronomagic.umt_fvd~clip_b32",
        about="The same distance on the mean and the mean step of CLIP ViT-B/32's embeddings",
        signals=(embeddings.CLIP_B32,),
        plan=_clip_features,
        uses=(),
        of_set=SetRule(_mean_distance),
    ),
]
