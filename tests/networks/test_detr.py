"""DETR beside transformers', and what it finds in real clips."""

import functools
import json

import numpy as np
import pytest
import torch

import kinemetric
from kinemetric.book.footage import read_frames
from kinemetric.networks import checkpoint, weights
from kinemetric.networks.detr import Detr
from kinemetric.remote import RemoteFile
from kinemetric.signals import detr
from kinemetric.signals.clips import middle_frames
from kinemetric.signals.detections import from_row
from kinemetric.signals.signal import Request
from kinemetric.video import resize
from kinemetric.video.frame import Frame
from support import reference, sampled, seeded
from support.signals import rows_of
from support.videos import panning

CPU = torch.device("cpu")
EXPECTED = reference.expected("detr", "vbench")
PROMPTS = RemoteFile(
    "github",
    "Vchitect/VBench",
    "45e79ec14e69a2187202c675d2dbce1a71843d53",
    "vbench/VBench_full_info.json",
    "5dd2de80ee43cda750b2b72ea7023657c0b90d3702041c7e4608c65dbe50dccd",
    228118,
)


@functools.cache
def first_frame(name):
    return read_frames(reference.clip(name))[0].copy()


def detect(signal, video, wanted=4):
    def request(case):
        return Request(signal, [(index,) for index in middle_frames(case.frames, wanted)])

    return [from_row(row) for row in rows_of(request, video)]


def distance(case, pixels):
    image, _ = detr.DETR_NAMES.view(Frame(pixels, CPU))
    outputs = Detr(weights.DETR, CPU)(resize.normalise(image, resize.IMAGENET))
    classes, boxes = (each[0, case["queries"]].numpy() for each in outputs)
    scores = classes[range(len(classes)), case["labels"]]
    return max(np.abs(scores - case["scores"]).max(), np.abs(boxes - case["boxes"]).max())


@pytest.fixture
def trained():
    reference.need(weights.DETR.file, weights.CLIP_B32.file)
    kinemetric.unload()


@pytest.mark.parametrize("case", sampled.cases(EXPECTED))
def test_detr_equals_transformers(case, request):
    request.getfixturevalue("trained" if case["size"] == "full" else "tiny")
    pixels = first_frame(case["clip"])
    assert distance(case, pixels) < EXPECTED["atol"]
    if case["size"] == "full":
        (found,) = detect(detr.DETR_NAMES, pixels[None])
        names, boxes = zip(*case["found"], strict=True)
        assert tuple(each.name for each in found) == names
        inside = np.clip(boxes, 0, pixels.shape[1::-1] * 2)
        np.testing.assert_allclose([each.box for each in found], inside, atol=0.6)


def test_the_check_fails_if_the_input_or_any_block_changes(tiny, monkeypatch):
    case = next(case for case in EXPECTED["cases"] if case["size"] == "reduced")
    pixels = first_frame(case["clip"])
    assert distance(case, pixels[:, ::-1].copy()) > EXPECTED["atol"]
    endings = ("conv2.weight", "out_proj.weight", "fc1.weight")
    keys = [key for key in seeded.tensors(weights.DETR) if key.endswith(endings)]
    assert len(keys) == 9
    for key in keys:
        sampled.load(monkeypatch, weights.DETR, changed=key)
        assert distance(case, pixels) > EXPECTED["atol"], key


def test_an_object_has_one_box():
    cat, dog = 17, 18
    queries = [
        [0.90, cat, 10, 10, 40, 40],  # A part of the best cat.
        [0.99, cat, 0, 0, 100, 100],
        [0.95, dog, 0, 0, 100, 95],  # That cat under another name.
        [0.93, dog, 10, 10, 40, 40],
        [0.92, cat, 60, 0, 160, 100],
        [0.70, cat, 200, 0, 300, 100],  # Unsure.
        [0.98, cat, 400.1, 0, 400.4, 100],  # Covers no pixel.
    ]
    found = [(each.name, each.score) for each in detr.distinct(queries)]
    assert found == [("cat", 0.99), ("dog", 0.93), ("cat", 0.92)]


@pytest.mark.parametrize(("height", "width"), [(48, 64), (192, 12), (12, 192)])
def test_rows_lie_in_the_frame_best_first_and_ignore_their_batch(height, width, tiny, monkeypatch):
    monkeypatch.setattr(detr, "COLOURED_BOXES", 1)
    video = panning(3, height=height, width=width)
    rows = detect(detr.DETR_COLOURS, video)
    assert max(map(len, rows)) > 1
    for frame, row in zip(video, rows, strict=True):
        (alone,) = detect(detr.DETR_NAMES, frame[None])
        assert [each[:2] for each in row] == [each[:2] for each in alone]
        assert row == sorted(row, key=lambda each: -each.score)
        assert row[0].caption in detr.COLOURS
        assert not any(each.caption for each in row[1:] + alone)
        for left, top, right, bottom in (each.box for each in row):
            assert 0 <= left < right <= width
            assert 0 <= top < bottom <= height


def test_a_frame_may_hold_nothing(tiny, monkeypatch):
    monkeypatch.setattr(detr, "THRESHOLD", 1)
    assert detect(detr.DETR_COLOURS, panning(2)) == [[], []]


def test_values_that_are_not_finite_are_no_empty_frame(tiny, monkeypatch):
    broken = {key: torch.nan * each for key, each in seeded.tensors(weights.DETR).items()}
    monkeypatch.setattr(checkpoint, "read_tensors", lambda record: broken)
    with pytest.raises(AssertionError, match="not finite"):
        detect(detr.DETR_NAMES, panning(1))


def test_every_object_and_colour_in_vbenchs_prompts_can_be_named():
    (path,) = reference.need(PROMPTS)
    names, colours = set(), set()
    for entry in json.loads(path.read_bytes()):
        for dimension, facts in entry.get("auxiliary_info", {}).items():
            if dimension == "color":
                colours.add(facts["color"])
                names.add(entry["prompt_en"].split(" ", 2)[2])
            elif dimension == "spatial_relationship":
                names.update(facts[dimension][key] for key in ("object_a", "object_b"))
            elif "object" in facts:
                names.update(facts["object"].split(" and "))
    assert (len(names), len(colours)) == (79, 9)
    assert names <= set(detr.coco_names())
    assert colours <= set(detr.COLOURS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("clip", "name", "colours"),
    [
        ("nat_apple_720p.mp4", "apple", {"red"}),
        ("nat_cat_portrait.mp4", "cat", {"brown", "white"}),
        ("gen_owl_720p.mp4", "bird", {"white", "silver"}),
    ],
)
def test_the_subject_is_found_once_in_every_frame_and_mostly_in_its_colour(
    clip, name, colours, trained
):
    rows = detect(detr.DETR_COLOURS, reference.clip(clip), 8)
    captions = [[each.caption for each in row if each.name == name] for row in rows]
    assert list(map(len, captions)) == [1] * 8
    assert sum(caption in colours for (caption,) in captions) >= 6


@pytest.mark.slow
@pytest.mark.parametrize(("channels", "colour"), [([1, 0, 1], "green"), ([1, 1, 0], "blue")])
def test_an_apple_with_its_channels_swapped_changes_colour(channels, colour, trained):
    (row,) = detect(detr.DETR_COLOURS, first_frame("nat_apple_720p.mp4")[None, ..., channels])
    assert row[0].caption == colour
