"""Beside the boxes, scores and texts that VBench's GRiT gave on the same seeded weights."""

import functools

import numpy as np
import pytest
import torch
from torchvision import ops

import kinemetric
from kinemetric.book.footage import read_frames
from kinemetric.errors import SetupError
from kinemetric.networks import bert, checkpoint, grit, transformer, weights
from kinemetric.networks.grit import backbone
from kinemetric.networks.grit.text import CAPTION, END, NAME
from kinemetric.signals.detections import from_row
from kinemetric.signals.grit import GRIT_CAPTIONS, GRIT_NAMES, names_view
from kinemetric.signals.signal import Request
from kinemetric.video.frame import Frame
from support import reference, seeded
from support.networks.grit_b import HEAD, TEXT
from support.signals import rows_of

EXPECTED = reference.expected("grit", "vbench")
CASES = EXPECTED["cases"]
SIGNALS = {"names": GRIT_NAMES, "captions": GRIT_CAPTIONS}
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def vocabulary():
    reference.need(weights.BERT_VOCABULARY.file)


@pytest.fixture
def load(tiny, monkeypatch):
    def use(changes, full=False):
        made = seeded.tensors(weights.GRIT, full) | changes
        monkeypatch.setattr(checkpoint, "read_tensors", lambda record: made)
        kinemetric.unload()

    return use


def reduced(name):
    return seeded.tensors(weights.GRIT)[name]


@functools.cache
def still(clip, index):
    return read_frames(reference.clip(clip))[index][None].copy()


def first_frame():
    """The first that the portrait case sampled."""
    return still(CASES["portrait"]["clip"], CASES["portrait"]["frames"][0])


def detect(video, kind="captions", frames=(0,)):
    windows = [(index,) for index in frames]
    return list(map(from_row, rows_of(lambda case: Request(SIGNALS[kind], windows), video)))


def detect_case(case, kind):
    video = still(case["clip"], 0) if "still" in case else reference.clip(case["clip"])
    if case.get("still") == "enlarged":
        video = video.repeat(3, 1).repeat(3, 2)[:, :1000, :801].copy()
    return detect(video, kind, case["frames"])


def agree(found, wanted):
    """On another processor, a corner next to a whole number may be cut down to its neighbour."""
    if list(map(len, found)) != list(map(len, wanted)):
        return False
    pairs = [
        pair for frames in zip(found, wanted, strict=True) for pair in zip(*frames, strict=True)
    ]
    moved = sum(np.abs(np.subtract(ours.box, theirs[1])).sum() for ours, theirs in pairs)
    return moved <= 1 and all(
        (ours.name, ours.caption) == (name, caption) and abs(ours.score - score) < 5e-5
        for ours, (name, _, score, caption) in pairs
    )


def first_frame_agrees(video=None):
    found = detect(first_frame() if video is None else video)
    return agree(found, CASES["portrait"]["captions"][:1])


@pytest.mark.parametrize("kind", SIGNALS)
@pytest.mark.parametrize("name", [name for name in CASES if not name.startswith("official")])
def test_reduced(load, name, kind):
    bias = reduced(f"{TEXT}output.bias").clone()
    bias[END] += CASES[name].get("end_bias", 0)
    load({f"{TEXT}output.bias": bias})
    assert agree(detect_case(CASES[name], kind), CASES[name][kind])


@pytest.mark.slow
def test_official_size(load):
    load({}, full=True)
    for name, kind in (("official_portrait", "captions"), ("official_square", "names")):
        assert agree(detect_case(CASES[name], kind), CASES[name][kind])


def test_spelling():
    ids, texts = zip(*EXPECTED["spellings"], strict=True)
    assert tuple(map(bert.spell, ids)) == texts


@pytest.mark.parametrize(
    "name",
    [
        *(f"backbone.bottom_up.blocks.{n}.attn.rel_pos_{axis}" for n in (0, 1) for axis in "hw"),
        "backbone.fpn_stride_16_8.weight",
        *(f"backbone.fpn_stride{stride}_conv2.weight" for stride in (16, 32)),
        f"{HEAD}bbox_tower.9.weight",
        *(f"roi_heads.box_head.{stage}.fc2.weight" for stage in range(3)),
        *(f"{TEXT}transformer.encoder.layer.{n}.attention.self.key.weight" for n in (0, 1)),
    ],
)
def test_the_comparison_sees_each_block(load, name):
    load({name: reduced(name).flip(0)})
    assert not first_frame_agrees()


def test_the_comparison_sees_the_input(tiny):
    assert first_frame_agrees()
    assert not first_frame_agrees(first_frame()[..., ::-1].copy())


@pytest.mark.parametrize("together", [True, False])
def test_batching_changes_nothing(tiny, monkeypatch, together):
    monkeypatch.setattr(grit, "CPU_PIXELS", 2**24 if together else 1)
    monkeypatch.setattr(grit, "CPU_BOXES", 256 if together else 4)
    monkeypatch.setattr(backbone, "CPU_BIAS", 2**28 if together else 2**15)
    assert agree(detect_case(CASES["portrait"], "captions"), CASES["portrait"]["captions"])


def test_a_frame_without_objects(load):
    load({f"{HEAD}agn_hm.bias": torch.tensor([-20.0])})
    assert detect(first_frame()) == [[]]


@pytest.mark.parametrize(
    "name", [f"{HEAD}agn_hm.bias", "roi_heads.box_head.1.fc2.bias", f"{TEXT}output.bias"]
)
def test_an_overflow_is_not_an_empty_frame(load, name):
    load({name: reduced(name) * torch.inf})
    with pytest.raises(FloatingPointError):
        grit.Grit(weights.GRIT, CPU)([names_view(Frame(first_frame()[0], CPU))], [NAME])


def on_cpu(function, *given):
    with CPU:
        return function(*given)


def test_half_precision_on_the_inputs_device(tiny, monkeypatch):
    monkeypatch.setattr(transformer, "uses_onednn", lambda device: False)
    network, image = grit.Grit(weights.GRIT, CPU), names_view(Frame(first_frame()[0], CPU))
    best = network([image], [NAME, CAPTION])[0][0]
    # No tensor may come from the default device, except for a constant of torchvision's.
    suppress = ops.batched_nms
    monkeypatch.setattr(ops, "batched_nms", lambda *given: on_cpu(suppress, *given))
    with torch.device("meta"), torch.autocast("cpu", torch.float16):
        rough = network([image], [NAME, CAPTION])[0][0]
    assert rough.box == pytest.approx(best.box, abs=1)
    assert rough.texts[0] == best.texts[0]


def test_a_file_in_vbenchs_cache(tmp_path, monkeypatch):
    path = tmp_path / "grit_model" / weights.GRIT.file.path
    path.parent.mkdir()
    monkeypatch.setenv("VBENCH_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(type(weights.GRIT.file), "_verify", lambda self, path: None)
    made = seeded.tensors(weights.GRIT)
    repeated = {key.replace("text_decoder", "text_decoder_det"): made[key] for key in made}
    torch.save({"model": made | repeated, "iteration": 1}, path)
    (found,) = grit.Grit(weights.GRIT, CPU)([names_view(Frame(first_frame()[0], CPU))], [NAME])
    assert [each.texts for each in found] == [row[:1] for row in CASES["portrait"]["names"][0]]
    torch.save({"model": made | {"roi_heads.other.weight": torch.ones(1)}}, path)
    with pytest.raises(SetupError, match="unexpected"):
        grit.Grit(weights.GRIT, CPU)
