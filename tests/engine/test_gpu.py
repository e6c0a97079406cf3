"""Where there is a GPU: every metric beside the CPU's, on seeded networks and with no network."""

from functools import partial

import dask
import pandas as pd
import pytest
import torch

import kinemetric
from kinemetric.engine.device import pick_device
from kinemetric.video import faults
from support import words
from support.videos import carphone

pytestmark = pytest.mark.skipif(pick_device().type == "cpu", reason="needs a GPU")

TARGETS = {
    "object": "person and car",
    "color": "white",
    "relation": "left",
    "scene": "a",
    "style": "ink",
    "action": "marching",
}


@pytest.fixture(autouse=True)
def no_download(tiny, monkeypatch, tmp_path):
    words.install(monkeypatch, tmp_path)
    yield
    words.forget()


def scores(metrics, networks, **settings):
    source = carphone()[:48:4]
    edits = [
        kinemetric.Edit(
            carphone()[start:][:48:4], source, faults.middle(source), "a man", targets=TARGETS
        )
        for start in (1, 2, 3)
    ]
    settings |= {"networks": networks, "chunks": 2, "cache": False, "progress": False}
    result = kinemetric.score(edits, metrics, **settings)
    assert not result.failed, result
    return result.scores.set_index(["metric", "video"])


@pytest.mark.parametrize("networks", ["official", "portable"])
@pytest.mark.parametrize(
    "metrics", ["vbench,vde", "editing.lpips,editing.ssim,editing.dover,editing.clip_edited"]
)
def test_in_float32_a_gpu_agrees_with_the_cpu(tiny, metrics, networks):
    cpu = scores(metrics, networks, device="cpu")
    gpu = scores(metrics, networks)
    pd.testing.assert_frame_equal(gpu, cpu, atol=1e-4, rtol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_mixed_precision_is_signed_stays_close_and_leaves_torch_as_it_was(tiny, request):
    metrics = "vbench.subject_consistency,vbench.aesthetic_quality,vbench.temporal_flickering"
    wanted = scores(metrics, "official")
    # As many training scripts do.
    request.addfinalizer(partial(torch.set_float32_matmul_precision, "highest"))
    torch.set_float32_matmul_precision("high")
    mixed, plain = (scores(metrics, "official", precision=each) for each in ("mixed", "fp32"))
    assert torch.get_float32_matmul_precision() == "high"
    pd.testing.assert_frame_equal(plain, wanted, atol=1e-7, rtol=0)
    assert 0 < (mixed["value"] - plain["value"]).abs().max() < 1e-3
    signed = mixed["signature"].str.extract(r"precision:(\w+)")[0].groupby("metric").first()
    assert signed.tolist() == ["fp16", "fp16", "fp32"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_tensors_on_the_gpu_in_shared_batches_and_on_workers(tmp_path, monkeypatch):
    metrics = "vbench.subject_consistency,vbench.imaging_quality,vbench.motion_smoothness"
    videos = torch.from_numpy(carphone().reshape(24, 5, 144, 176, 3)) / 255
    wanted = kinemetric.score(videos, metrics, device="cpu").scores
    random = torch.cuda.get_rng_state()
    found = kinemetric.score(videos.cuda(), metrics).scores
    pd.testing.assert_frame_equal(found, wanted, atol=1e-4, rtol=0)
    assert torch.equal(torch.cuda.get_rng_state(), random)
    monkeypatch.setenv("WORKER_DIARY", str(tmp_path / "diary"))
    with dask.config.set({"distributed.worker.preload": ["support.worker"]}):
        found = kinemetric.score(videos.cuda(), metrics, workers=2).scores
    pd.testing.assert_frame_equal(found, wanted, atol=1e-4, rtol=0)
