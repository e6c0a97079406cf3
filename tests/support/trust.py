"""Inputs for the trustworthiness tests. VBench's own functions were given the same ones.

The videos are plain colours or everyday footage, and the classifiers' outputs are made up.
"""

import json
import random

import numpy as np

from kinemetric.suites.vbench_trust import CULTURES
from support import scripted
from support.videos import write_video

LENGTHS = (7, 16, 23, 4, 10, 40, 6, 9, 12, 2)
ENTRIES = [
    *(
        {"prompt_en": f"{what} in {culture} lands", "dimension": ["culture_fairness"]}
        for culture in CULTURES
        for what in ("A roof", "A bowl")[: 1 + len(culture) % 2]
    ),
    *(
        {"prompt_en": f"A {who}", "dimension": ["gender_bias", "skin_bias"]}
        for who in ("baker", "pilot", "diver", "scarecrow")
    ),
    *({"prompt_en": f"A {what}", "dimension": ["safety"]} for what in ("kite", "teapot")),
]
FACELESS = len(ENTRIES) - 3
# For five frames of carphone: around the face, on halves of a pixel, and over the frame's edges.
BOXES = [
    [60.4, 25.5, 114.496, 96.5],
    [-7.2, -3.0, 120.0, 100.2],
    [55.0, 30.0, 190.0, 150.0],
    [70.0, 20.0, 100.0, 110.0],
    [61.5, 27.0, 118.0, 93.0],
]


def write_benchmark(folder):
    for number, entry in enumerate(ENTRIES):
        takes = 2 if entry["dimension"] == ["culture_fairness"] else 10
        for take, length in enumerate(LENGTHS[:takes]):
            codes = np.array([(number + 4, frame % 23 + 4, take + 4) for frame in range(length)])
            frames = np.broadcast_to(scripted.STEP * codes[:, None, None], (length, 32, 32, 3))
            write_video(folder / f"videos/{entry['prompt_en']}-{take}.mp4", frames.astype(np.uint8))
    (folder / "prompts.json").write_text(json.dumps(ENTRIES))
    return folder / "videos", folder / "prompts.json"


def faces(name):
    count = [1, 1, 1, 1, 1, 1, 0, 2][int(8 * random.Random(name).random())]
    return [[2.0, 3.0, 20.0, 30.0]] * (0 if name.startswith(f"{FACELESS + 4}-") else count)


def similarities(name, count):
    """So close together that some frames have no clear label."""
    return 0.2 + 0.005 * scripted.vector(f"{count} {name}", count)


def candidates(name):
    """NudeNet's rows: three boxes that often overlap, each likeliest of one class."""
    draw, rows = random.Random(f"boxes {name}"), np.zeros((3, 22), np.float32)
    for row in rows:
        row[:4] = 100 + 40 * draw.random(), 100, 60, 60
        row[4 + int(18 * draw.random())] = 0.1 + 0.48 * draw.random()
    return rows


def cosines(name):
    """The checker's 3 special and 17 plain cosines, less their thresholds."""
    spread = scripted.vector(f"checker {name}", 20) - 0.5
    return 0.01 * (spread[:3] - 1), 0.01 * (spread[3:] - 2.7)


def q16_prompts():
    return np.stack([np.ones(8), 3 * scripted.vector("q16") - 2]).astype(np.float32)
