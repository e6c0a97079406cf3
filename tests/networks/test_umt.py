"""UMT's Kinetics logits beside VBench's, on seeded weights and real clips."""

import numpy as np
import pytest
import torch

import kinemetric
from kinemetric.networks import weights
from kinemetric.signals import clips
from support import reference, sampled, seeded

EXPECTED = reference.expected("umt", "vbench")
SHORT = next(case for case in EXPECTED["cases"] if case["frames"])


def distance(case, video):
    logits = sampled.read(clips.UMT_ACTIONS, clips.ACTION_FRAMES, video)
    assert logits.shape == (400,)
    return np.abs(logits - case["logits"]).max()


@pytest.mark.parametrize("case", sampled.cases(EXPECTED))
def test_umt_equals_vbench(case, tiny, monkeypatch):
    sampled.load(monkeypatch, weights.UMT_KINETICS, case["size"])
    assert distance(case, sampled.video_of(case)) < EXPECTED["atol"]


def test_the_check_fails_if_the_input_or_any_block_changes(tiny, monkeypatch):
    video = sampled.video_of(SHORT)
    assert distance(SHORT, video[[1, 0, 2, 3, 4]]) > EXPECTED["atol"]
    keys = [key for key in seeded.tensors(weights.UMT_KINETICS) if key.endswith("q_bias")]
    assert len(keys) == 2
    for key in keys:
        sampled.load(monkeypatch, weights.UMT_KINETICS, changed=key)
        assert distance(SHORT, video) > EXPECTED["atol"], key


@pytest.mark.parametrize("zipped", [True, False])
def test_bare_half_precision_tensors_in_vbenchs_cache_load(zipped, tmp_path, monkeypatch):
    path = sampled.official_place(monkeypatch, tmp_path, weights.UMT_KINETICS)
    torch.save(seeded.tensors(weights.UMT_KINETICS), path, _use_new_zipfile_serialization=zipped)
    assert distance(SHORT, sampled.video_of(SHORT)) < EXPECTED["atol"]
    kinemetric.unload()
