"""What a GPU run does differently, as far as a CPU can show it."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import pytest
import torch

import kinemetric
from kinemetric import Edit
from kinemetric.engine import batching, device, measurer
from kinemetric.engine.batching import Batcher
from kinemetric.engine.lanes import side_by_side
from kinemetric.networks.dino import Dino
from kinemetric.signals import tracks
from kinemetric.suites.metric import Options
from kinemetric.suites.registry import METRICS
from support.videos import panning

SUBJECT = "vbench.subject_consistency"


def test_videos_side_by_side_score_alike_and_share_their_source(tiny, runs, monkeypatch):
    (runs[0] / "broken.mp4").write_text("no video")
    source = panning(33, 9)
    edits = [Edit(path, source) for folder in runs for path in sorted(folder.iterdir())]
    metrics, flows, flow = [SUBJECT, "editing.mfs~dis"], [], tracks.dis_flow
    monkeypatch.setattr(tracks, "dis_flow", lambda *pair: flows.append(1) or flow(*pair))
    alone, needed = kinemetric.score(edits, metrics, cache=False).scores, len(flows)
    monkeypatch.setattr(measurer, "IN_LANES", ("cpu",))
    pd.testing.assert_frame_equal(kinemetric.score(edits, metrics, cache=False).scores, alone)
    assert len(flows) == 2 * needed > 0


def test_lanes_stop_when_their_results_are_no_longer_wanted():
    def step(item, check):
        while item:
            check()
            time.sleep(0.001)
        return item

    before = threading.active_count()
    results = side_by_side(step, range(100), 2)
    assert next(results) == 0
    results.close()
    assert threading.active_count() == before


def test_a_batch_that_does_not_fit_is_halved(tiny, monkeypatch):
    wanted, sizes, call = kinemetric.score(panning(33), SUBJECT, cache=False), [], Dino.__call__

    def small_memory(self, images):
        sizes.append(len(images))
        if len(images) > 5:
            raise torch.OutOfMemoryError
        return call(self, images)

    monkeypatch.setattr(Dino, "__call__", small_memory)
    found = kinemetric.score(panning(33), SUBJECT, cache=False)
    assert found.scores["value"][0] == pytest.approx(wanted.scores["value"][0], abs=1e-6)
    assert sizes == [16, 8, *[4] * 8, 1]


def test_waiting_videos_share_a_batch_with_those_of_their_shape_and_fail_alone():
    sizes, device_free = [], threading.Event()

    @contextlib.contextmanager
    def turn():
        device_free.wait()
        yield

    def measure(batch):
        sizes.append(len(batch))
        if any(view.min() < 0 for (view,) in batch):
            raise ValueError("negative")
        return torch.stack([view.sum() for (view,) in batch])

    def together(videos):
        batcher = Batcher(measure, turn, torch.device("cpu"), batched=True)
        device_free.clear()
        with ThreadPoolExecutor(len(videos)) as lanes:
            asked = [lanes.submit(batcher, [(view,) for view in video]) for video in videos]
            while len(batcher._waiting) < len(videos):
                time.sleep(0.001)
            device_free.set()
        return [str(each.exception() or each.result().tolist()) for each in asked]

    ones, wide = torch.ones(3, 2), torch.ones(1, 5)
    assert together([ones, wide, 2 * ones[:2]]) == ["[2.0, 2.0, 2.0]", "[5.0]", "[4.0, 4.0]"]
    assert sorted(sizes) == [1, 5]
    assert together([ones[:1], -ones, 3 * ones[:1]]) == ["[2.0]", "negative", "[6.0]"]


def test_batches_are_sized_to_the_memory_that_is_free(tiny, monkeypatch):
    sizes, call, image = [], Dino.__call__, 3 * 224 * 224 * 4
    monkeypatch.setattr(Dino, "__call__", lambda self, x: sizes.append(len(x)) or call(self, x))
    monkeypatch.setattr(batching, "free_memory", lambda _: 5 * batching.WORKING_MEMORY * image)
    assert not kinemetric.score(panning(16)[:, :48, :48], SUBJECT).failed
    assert sizes == [4] * 4


@pytest.mark.filterwarnings("ignore:.*CUDA is not available")
@pytest.mark.parametrize("allowed", [False, True])
def test_the_callers_tf32_settings_come_back(allowed, request):
    switches = torch.backends.cuda.matmul, torch.backends.cudnn
    for each in switches:
        request.addfinalizer(partial(setattr, each, "allow_tf32", each.allow_tf32))
        each.allow_tf32 = allowed
    with device.computing(torch.device("cuda"), "fp32"):
        assert switches[0].fp32_precision == switches[1].conv.fp32_precision == "ieee"
    assert [each.allow_tf32 for each in switches] == [allowed] * 2


def test_only_a_gpu_lowers_the_precision_and_the_signature_and_cache_know_it():
    cpu, gpu = torch.device("cpu"), torch.device("cuda")
    chosen = [
        device.pick_precision(*each) for each in (("mixed", cpu), ("fp32", gpu), ("mixed", gpu))
    ]
    metric = METRICS[SUBJECT]
    signed = [metric.signature(Options(precision=each)).split("|")[-2] for each in chosen]
    assert signed == ["precision:fp32", "precision:fp32", "precision:fp16"]
    assert len({metric.signals[0].key(each) for each in chosen}) == 2
