"""Videos whose colour names each frame, and made-up network outputs for each such name.

Upstream's functions were given the same outputs, so that the rules alone are compared.
"""

import json
import random
import zlib

import numpy as np
import torch

from support.videos import write_video

STEP = 8
LENGTHS = (5, 16, 23)
NAMES = ("cat", "car", "dog", "cat", "car")
WORDS = ("red", "covered", "blue", "grey", "a", "wall", "shiny")
PHRASES = ("a barn", "a bar", "the sky", "skyscrapers", "a ski slope", "a slope", "skiing")
ACTIONS = {"marching": 1, "dodgeball": 2}


def _entry(prompt, dimension, given=None):
    entry = {"prompt_en": prompt, "dimension": [dimension]}
    return entry | ({"auxiliary_info": {dimension: given}} if given else {})


def _placed(first, relation, second):
    given = {"object_a": first, "object_b": second, "relationship": f"on the {relation} of"}
    name = "spatial_relationship"
    return _entry(f"{first} {relation} of {second}", name, {name: given})


ENTRIES = [
    _entry("one cat", "object_class", {"object": "cat"}),
    _entry("one dog", "object_class", {"object": "dog"}),
    _entry("cat with car", "multiple_objects", {"object": "cat and car"}),
    _entry("a red cat", "color", {"color": "red"}),
    _entry("a blue dog", "color", {"color": "blue"}),
    _entry("an orange vase", "color", {"color": "orange"}),
    _placed("cat", "left", "car"),
    _placed("car", "right", "dog"),
    _placed("dog", "top", "cat"),
    _placed("cat", "bottom", "car"),
    *(_entry(f"at a {s}", "scene", {"scene": {"scene": s}}) for s in ("bar", "ski slope")),
    *(_entry(f"One person is {action}", "human_action") for action in ACTIONS),
    _entry("a pond, in ink", "appearance_style", {"appearance_style": "in ink"}),
    _entry("a pond, panning", "temporal_style"),
    _entry("a pond at dusk", "overall_consistency"),
]


# For VBench-Long, whose first flickering prompt never moves and whose last mostly does.
LONG_ENTRIES = [
    *ENTRIES,
    {"prompt_en": "a runner", "dimension": ["subject_consistency", "dynamic_degree"]},
    {"prompt_en": "a hall", "dimension": ["background_consistency", "imaging_quality"]},
    {"prompt_en": "one cat", "dimension": ["temporal_style"]},
    *(_entry(f"a still {thing}", "temporal_flickering") for thing in ("cup", "jar", "flag")),
]


# Even without loss, each trip through YUV darkens a frame by up to two levels.
LOSSLESS = {"codec": "png", "pixels": "rgba", "lift": 2}


def write_benchmark(folder, entries=ENTRIES, lift=0, **coding):
    """Three videos of each prompt, and the file of prompts."""
    for number, entry in enumerate(entries):
        for take, length in enumerate(LENGTHS):
            colours = lift + STEP * np.array(
                [(number + 4, frame + 4, take + 4) for frame in range(length)]
            )
            frames = np.broadcast_to(colours[:, None, None], (length, 32, 32, 3)).astype(np.uint8)
            write_video(folder / "videos" / f"{entry['prompt_en']}-{take}.mp4", frames, **coding)
    (folder / "prompts.json").write_text(json.dumps(entries))
    return folder / "videos", folder / "prompts.json"


def code(colour):
    return "-".join(str(round(float(level) / STEP)) for level in colour)


def named(frame):
    return code(frame.pixels.mean((0, 1)))


def detections(name):
    """(name, box, caption), with boxes on a coarse grid so that some offsets tie."""
    draw, found = random.Random(name), []
    for _ in range(int(draw.random() * 5)):
        left, top, width, height = (10 * int(draw.random() * 4) for _ in range(4))
        words = " ".join(_pick(draw, WORDS) for _ in range(2))
        found.append((_pick(draw, NAMES), (left, top, left + width + 10, top + height + 10), words))
    return found


def caption(name):
    draw = random.Random(name)
    return f"{_pick(draw, PHRASES)} near {_pick(draw, PHRASES)}"


def vector(name, length=8):
    values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(length)
    return torch.tensor(values + 0.5, dtype=torch.float32)


def logits(name):
    """The first seven are near the threshold, so that both of the rule's conditions decide."""
    return torch.cat([1.5 + vector(name, 7), torch.full((393,), -9.0)])


def flow(*names):
    """The peak flow between two frames, either way."""
    chance = {"24": 0, "25": 0.2, "26": 0.9}.get(names[0].partition("-")[0], 0.4)
    return 2.0 if random.Random(" ".join(sorted(names))).random() < chance else 0.1


def _pick(draw, options):
    return options[int(draw.random() * len(options))]
