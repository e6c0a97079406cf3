"""ViCLIP beside VBench's, on seeded weights and real clips."""

from argparse import Namespace

import numpy as np
import pytest
import torch

import kinemetric
from kinemetric.networks import weights
from kinemetric.signals import clips
from kinemetric.signals.signal import Request
from support import reference, sampled, seeded
from support.signals import rows_of

EXPECTED = reference.expected("viclip", "vbench")
SHORT = next(case for case in EXPECTED["cases"] if case["frames"])


def distance(case, video):
    seen = sampled.read(clips.VICLIP, clips.VICLIP_FRAMES, video)
    text = rows_of(lambda _: Request(clips.VICLIP_TEXT, arguments=(case["prompt"],)), video).numpy()
    assert seen.shape == text.shape == (768,)
    cosine = seen @ text / np.linalg.norm(seen) / np.linalg.norm(text)
    found = [cosine, *seen[::12], *text[::12]]
    return np.abs(np.subtract(found, [case["video_results"], *case["video"], *case["text"]])).max()


@pytest.mark.parametrize("case", sampled.cases(EXPECTED))
def test_viclip_equals_vbench(case, tiny, monkeypatch):
    sampled.load(monkeypatch, weights.VICLIP, case["size"])
    assert distance(case, sampled.video_of(case)) < EXPECTED["atol"]


def test_the_check_fails_if_the_input_or_any_block_changes(tiny, monkeypatch):
    video = sampled.video_of(SHORT)
    assert distance(SHORT, video[[1, 0, 2, 3, 4]]) > EXPECTED["atol"]
    assert distance(SHORT | {"prompt": "A dog resting on a sofa"}, video) > EXPECTED["atol"]
    keys = [key for key in seeded.tensors(weights.VICLIP) if key.endswith("out_proj.weight")]
    assert len(keys) == 4
    for key in keys:
        sampled.load(monkeypatch, weights.VICLIP, changed=key)
        assert distance(SHORT, video) > EXPECTED["atol"], key


def test_a_training_checkpoint_in_vbenchs_cache_loads(tmp_path, monkeypatch):
    stored = {"model": seeded.tensors(weights.VICLIP), "config": Namespace(epochs=3)}
    torch.save(stored, sampled.official_place(monkeypatch, tmp_path, weights.VICLIP))
    assert distance(SHORT, sampled.video_of(SHORT)) < EXPECTED["atol"]
    kinemetric.unload()
