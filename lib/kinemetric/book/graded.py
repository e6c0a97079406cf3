"""The videos that the faults chapter measures: three shots, each under every graded fault."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from kinemetric.book.footage import read_frames, scikit_video
from kinemetric.inputs.edit import Edit
from kinemetric.video import faults
from kinemetric.video.clip import Pixels
from kinemetric.video.resize import pillow_resize

SIDE, LENGTH = 224, 12
# A take is every fourth frame. The first is spoilt, and the last is the reference of a set.
TAKES = 4
CLEAN, FREEZING, WRONG_PROMPT = "clean", "freezing", "wrong prompt"
FROZEN = (FREEZING, 3)
# The clip, its first frame, and the left edge of a square crop.
SHOTS = {
    "car": ("carphone_pristine", 56, 16),
    "rabbit": ("bigbuckbunny", 8, 100),
    "street": ("bikes", 188, 184),
}
# The true caption, then with a wrong action, and then with a wrong subject too.
CAPTIONS = {
    "car": ("A man talks in a car.", "A man sleeps in a car.", "A dog sleeps in a car."),
    "rabbit": (
        "A rabbit stands up on a grassy hill.",
        "A rabbit eats a carrot on a grassy hill.",
        "A horse eats a carrot on a grassy hill.",
    ),
    "street": (
        "A man walks past a bicycle by a wall.",
        "A man repairs a bicycle by a wall.",
        "A robot repairs a piano by a wall.",
    ),
}
UNRELATED = "Waves break on a beach at sunset."

Clips = dict[tuple[str, int], list[Edit]]
"""The shots by fault and grade, or by `CLEAN` and take."""


@dataclass(frozen=True)
class Fault:
    grading: str
    grades: tuple[Any, ...]
    """The mildest first."""
    apply: Callable[[Pixels, Any, Pixels, int], Pixels]
    """Takes the frames, a grade, another shot and a seed."""


FAULTS = {
    "blur": Fault(
        "deviation in pixels", (1, 2, 4), lambda v, g, *_: faults.blur(v, g / SIDE, g / SIDE)
    ),
    "noise": Fault("deviation in levels", (5, 12, 30), lambda v, g, _, s: faults.grain(v, g, s)),
    "compression": Fault("H.264 rate factor", (30, 38, 46), lambda v, g, *_: faults.compress(v, g)),
    "flicker": Fault(
        "every other frame darker by", (0.04, 0.1, 0.25), lambda v, g, *_: faults.flicker(v, g)
    ),
    FREEZING: Fault(
        "last frames held", (4, 8, LENGTH), lambda v, g, *_: faults.freeze(v, LENGTH - g)
    ),
    "dropped frames": Fault("frames lost", (2, 4, 6), lambda v, g, _, s: faults.drop(v, g, s)),
    "shuffling": Fault(
        "within runs of", (3, 6, LENGTH), lambda v, g, _, s: faults.shuffle(v, g, s)
    ),
    "hard cuts": Fault("cuts", (1, 2, 4), lambda v, g, other, _: faults.cut(v, other, g)),
    "colour drift": Fault(
        "magenta cast at the end", (0.08, 0.2, 0.5), lambda v, g, *_: faults.colour_shift(v, g)
    ),
    "subject change": Fault(
        "share faded at the end", (0.25, 0.5, 1), lambda v, g, other, _: faults.morph(v, other, g)
    ),
    WRONG_PROMPT: Fault("wrong in", ("action", "subject too", "everything"), lambda v, *_: v),
}


def takes(shot: str) -> list[Pixels]:
    name, start, left = SHOTS[shot]
    frames = read_frames(scikit_video(name), start + TAKES * LENGTH)[start:]
    square = frames[:, :, left : left + frames.shape[1]]
    small = np.stack([pillow_resize(frame, (SIDE, SIDE)) for frame in square])
    return [small[take::TAKES].copy() for take in range(TAKES)]


def graded_clips(seed: int) -> tuple[Clips, list[Edit]]:
    """The clips, and the reference for metrics of a set."""
    shots = {shot: takes(shot) for shot in SHOTS}
    clips: Clips = {}
    for place, (shot, (*kept, _)) in enumerate(shots.items()):
        true, *wrong = *CAPTIONS[shot], UNRELATED
        other = list(shots.values())[place - 1][0]
        # A little wider than the subject's change, which resizing would otherwise spill past it.
        mask = cv2.dilate((faults.middle(other) > 0).astype(np.uint8), np.ones((7, 7)))
        clean = [Edit(take, take, mask, true, take[0], shot) for take in kept]
        for take, edit in enumerate(clean, 1):
            clips.setdefault((CLEAN, take), []).append(edit)
        for name, fault in FAULTS.items():
            for grade, setting in enumerate(fault.grades, 1):
                video = fault.apply(kept[0], setting, other, seed * len(shots) + place)
                prompt = wrong[grade - 1] if name == WRONG_PROMPT else true
                edit = replace(clean[0], video=video, prompt=prompt)
                clips.setdefault((name, grade), []).append(edit)
    return clips, [Edit(each[-1]) for each in shots.values()]
