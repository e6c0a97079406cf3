"""DINOv2 and DreamSim beside their makers' classes, from real frames."""

import numpy as np
import pytest

import kinemetric
from kinemetric.networks import checkpoint, weights
from kinemetric.signals import perceptual
from kinemetric.signals.signal import Request
from support import i2v, reference
from support import tiny as seeded
from support.signals import rows_of

EXPECTED = reference.expected("perceptual", "vbench")
SIGNALS = {"dinov2": perceptual.DINOV2_B14, "dreamsim": perceptual.DREAMSIM}
READ_TENSORS = checkpoint.read_tensors


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    i2v.write_benchmark(folder := tmp_path_factory.mktemp("i2v"))
    return folder / "videos"


def gap(name, size, videos):
    """The largest difference, as a share of the largest value."""
    gaps = []
    for video, theirs in EXPECTED[f"{name} {size}"].items():
        request = Request(SIGNALS[name], [(0,), (1,), (2,)])
        ours = rows_of(lambda case, request=request: request, videos / f"{video}.mp4")[:, :16]
        gaps.append(np.abs(ours.numpy() - theirs).max() / np.abs(theirs).max())
    kinemetric.unload()
    return max(gaps)


@pytest.mark.parametrize("name", SIGNALS)
def test_reduced_networks_equal_their_makers(name, tiny, videos):
    assert gap(name, "reduced", videos) < 2e-5


@pytest.mark.parametrize(
    ("name", "record", "part"),
    [
        ("dinov2", weights.DINOV2_B14, "0.layer_scale2"),
        ("dinov2", weights.DINOV2_B14, "position"),
        ("dreamsim", weights.DINO_B16, "blocks.1"),
        ("dreamsim", weights.DREAMSIM_CLIP, "pos_drop"),
        ("dreamsim", weights.DREAMSIM_OPEN_CLIP, "blocks.0"),
        ("dreamsim", weights.DREAMSIM_LORA, "0.model.blocks.0.attn.qkv.lora_A"),
        ("dreamsim", weights.DREAMSIM_LORA, "2.model.blocks.1.attn.qkv.lora_B"),
        ("dreamsim", weights.DREAMSIM_SETTINGS, "alpha"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_changed_part_is_noticed(name, record, part, tiny, videos, monkeypatch):
    def changed(asked):
        made = seeded.tensors(asked)
        return made | {key: -made[key] for key in made if asked == record and part in key}

    monkeypatch.setattr(checkpoint, "read_tensors", changed)
    assert gap(name, "reduced", videos) > 1e-3


def test_dreamsim_loads_from_where_its_package_unpacks_it(videos, tmp_path, monkeypatch):
    def read(record):
        return (seeded.tensors if record == weights.DINO_B16 else READ_TENSORS)(record)

    i2v.write_dreamsim(tmp_path / ".cache")
    monkeypatch.setenv("HOME", str(tmp_path))
    seeded.install(monkeypatch, real=set(perceptual.DREAMSIM.weights) - {weights.DINO_B16})
    monkeypatch.setattr(checkpoint, "read_tensors", read)
    assert gap("dreamsim", "reduced", videos) < 2e-5


@pytest.mark.slow
def test_trained_dinov2_equals_its_makers(videos):
    reference.need(weights.DINOV2_B14.file)
    kinemetric.unload()
    assert gap("dinov2", "full", videos) < 1e-4


@pytest.mark.slow
def test_dreamsim_at_its_official_size(tiny, videos, monkeypatch):
    monkeypatch.setattr(checkpoint, "read_tensors", lambda record: seeded.tensors(record, True))
    assert gap("dreamsim", "full", videos) < 1e-4
