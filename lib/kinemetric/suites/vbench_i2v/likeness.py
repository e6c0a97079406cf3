"""How closely a video keeps to the image that it was made from."""

from functools import partial

from torch import Tensor, cosine_similarity

from kinemetric.signals import perceptual
from kinemetric.signals.signal import FrameSignal, Request, Stream
from kinemetric.suites.metric import Case, Metric, Options, Plan, Score, Trace, failed, undefined
from kinemetric.suites.vbench.dimensions import COMPANION
from kinemetric.suites.vbench_i2v.dimensions import BACKGROUND, COMPANIONS, PAPER, SUBJECT

NETWORKS = [
    (SUBJECT, "", "DINO ViT-B/16", perceptual.DINO_B16),
    (SUBJECT, "~dino_s16", "DINO ViT-S/16", perceptual.DINO_S16),
    (BACKGROUND, "", "DreamSim", perceptual.DREAMSIM),
    (BACKGROUND, "~dino_clip", "DINO ViT-S/16 and CLIP", perceptual.DREAMSIM_PORTABLE),
]
# 3:2 videos are made from the 8-5 crops. A wider gap suggests the wrong crop.
SHAPE_TOLERANCE = 1.15
OTHER_SHAPE = "its image has another aspect ratio, which lowers the score"


def _plan(
    signals: tuple[FrameSignal, FrameSignal], sustained: bool, case: Case, options: Options
) -> Plan:
    assert case.image
    if case.image.frames > 1:
        return failed(f"its image must be one picture, and has {case.image.frames} frames")
    if case.frames < 2:
        return undefined("too short: it needs 2 frames and has 1")
    windows = [(index,) for index in range(case.frames)]
    narrow, wide = sorted(width / height for width, height in (case.size, case.image.size))

    def finish(frames: Tensor, image: Tensor) -> Score:
        alike = cosine_similarity(frames, image).clamp(0, 1)
        steps = cosine_similarity(frames[1:], frames[:-1]).clamp(0, 1)
        published = 0.4 * alike.max() + 0.3 * steps.mean() + 0.3 * steps.min()
        return Score(
            float(alike[1:].mean() if sustained else published),
            trace=Trace(windows, alike.numpy(), sorted({0, int(alike.argmin())})),
            note=OTHER_SHAPE if wide > SHAPE_TOLERANCE * narrow else "",
        )

    image = Request(signals[1], [(0,)], (Stream("image"),))
    return Plan([Request(signals[0], windows), image], finish)


METRICS = [
    Metric(
        name=f"vbench_i2v.{COMPANIONS[name] if sustained else name}{stand_in}",
        about=f"{about}, by {network}",
        paper=COMPANION if sustained else PAPER,
        signals=(signal, perceptual.of_image(signal)),
        plan=partial(_plan, (signal, perceptual.of_image(signal)), sustained),
        needs=("image",),
        if_given=True,
        oriented=True,
        curve="similarity to the image",
        factor=100,
        decimals=2,
    )
    for name, stand_in, network, signal in NETWORKS
    for sustained, about in [
        (False, "The best frame's similarity to the input image, mixed with that of neighbours"),
        (True, "Mean similarity to the input image of the frames after the first"),
    ]
]
