"""Scoring between two steps of a training run changes nothing of that run."""

import random
import subprocess
import sys
from functools import partial

import cv2
import numpy as np
import pandas as pd
import pytest
import torch

import kinemetric
from kinemetric.networks import checkpoint
from kinemetric.networks.clip import TextTower
from kinemetric.storage import cache_root
from kinemetric.video import faults
from support.videos import carphone

TARGETS = {"object": "person", "style": "ink", "action": "marching", "scene": "a"}
METRICS = "vbench,editing.lpips,editing.ssim,editing.dover,editing.mfs~dis,editing.clip_edited"


def batch():
    return torch.from_numpy(carphone()[:12:3].copy()).permute(0, 3, 1, 2) / 255


def score(video, networks="official", metrics=METRICS):
    source = carphone()[1:13:3]
    edit = kinemetric.Edit(video, source, faults.middle(source), "a man", targets=TARGETS)
    result = kinemetric.score(edit, metrics, networks=networks, protocol="five")
    assert not result.failed, result
    return result.scores


def state():
    return (
        torch.get_rng_state().tolist(),
        np.random.get_state()[1].tolist(),  # noqa: NPY002
        random.getstate(),
        torch.is_grad_enabled(),
        torch.is_inference_mode_enabled(),
        torch.is_autocast_enabled("cpu"),
        torch.get_default_dtype(),
        torch.get_default_device(),
        torch.get_num_threads(),
        cv2.getNumThreads(),
        torch.get_float32_matmul_precision(),
        torch.are_deterministic_algorithms_enabled(),
        torch.backends.cudnn.benchmark,
        torch.backends.mkldnn.enabled,
    )


@pytest.mark.parametrize("networks", ["official", "portable"])
def test_the_callers_settings_neither_change_nor_move_a_score(tiny, networks, request):
    wanted, video = score(batch(), networks), batch().requires_grad_()
    kinemetric.unload()
    request.addfinalizer(partial(torch.set_default_dtype, torch.float32))
    request.addfinalizer(partial(torch.set_float32_matmul_precision, "highest"))
    torch.set_default_dtype(torch.bfloat16)
    torch.set_float32_matmul_precision("medium")
    generated = video * 1
    with torch.autocast("cpu"), torch.device("meta"):
        before = state()
        found = score(generated, networks)
        assert state() == before
    pd.testing.assert_frame_equal(found, wanted, check_exact=True)
    generated.sum().backward()
    assert torch.equal(video.grad, torch.ones_like(video))


def test_a_second_call_loads_nothing_and_no_call_writes_a_file(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    metrics = "vbench.subject_consistency,vbench.aesthetic_quality,vbench.imaging_quality"
    first = score(batch(), "portable", metrics)
    monkeypatch.delattr(checkpoint, "read_tensors")
    monkeypatch.delattr(TextTower, "__call__")
    assert (score(batch().flip(0)[1:], "portable", metrics)["value"] != first["value"]).all()
    assert not list(tmp_path.iterdir())
    kinemetric.score(batch(), "vbench.temporal_flickering", cache=True)
    assert list(cache_root().iterdir())


def test_neither_the_first_call_nor_workers_draw_from_pythons_generator():
    script = """
import random, torch, kinemetric
before = random.getstate()
kinemetric.score(torch.rand(4, 3, 32, 32), "vbench.temporal_flickering", workers=2)
assert random.getstate() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda video: video * 0 - 1, "from -1 to -1"),
        (lambda video: video * torch.nan, "nan"),
        (lambda video: video.transpose(0, 1), "swap its first two axes"),
    ],
)
def test_a_sample_that_the_mean_lacks_is_named_in_a_warning(spoil, cause, caplog):
    result = kinemetric.score([batch(), spoil(batch())], "vbench.temporal_flickering")
    assert result.summary[["n", "n_missing"]].to_numpy().tolist() == [[1, 1]]
    assert "the array 1" in caplog.text
    assert cause in caplog.text


@pytest.mark.parametrize("fps", [None, 8])
def test_dynamic_degree_says_when_it_had_no_frame_rate(fps):
    (row,) = kinemetric.score(batch(), "vbench.dynamic_degree~dis", fps=fps).scores.itertuples()
    assert (row.status, "no frame rate" in row.reason) == ("ok", fps is None)
