"""Beside VBench's dynamic degree and static filter, on the same seeded weights."""

import numpy as np
import pytest
import torch

from kinemetric import kernels
from kinemetric.networks import correlation, weights
from kinemetric.networks.raft import Raft
from kinemetric.signals.raft import RAFT_PEAK_FLOW, RAFT_STATIC_FLOW, RAFT_STATIC_FLOW_BACK
from kinemetric.signals.signal import Request
from support import seeded
from support.excerpts import EXCERPTS, change, excerpt, saved
from support.reference import expected
from support.signals import rows_of

CLIPS = expected("raft", "vbench")["clips"]
CPU = torch.device("cpu")
TOLERANCE = 1e-4


def rows(signal, video, windows):
    return torch.as_tensor(rows_of(lambda case: Request(signal, windows), video))


def neighbours(count):
    return [(index, index + 1) for index in range(count)]


@torch.inference_mode()
def direct(*windows):
    return RAFT_PEAK_FLOW.load(CPU)(list(windows)).tolist()


@pytest.mark.parametrize("name", ["wide", "tall", pytest.param("glider", marks=pytest.mark.slow)])
def test_peak_flows_equal_upstreams(name, tmp_path, tiny):
    wanted = CLIPS[name]
    found = rows(RAFT_PEAK_FLOW, excerpt(name, tmp_path), neighbours(len(wanted["peaks"])))
    assert found.tolist() == pytest.approx(wanted["peaks"], abs=TOLERANCE)
    assert kernels.is_dynamic(found, min(EXCERPTS[name]().shape[1:3])) == wanted["dynamic"]


@pytest.mark.parametrize("name", ["tall", pytest.param("cat", marks=pytest.mark.slow)])
def test_static_scores_equal_upstreams(name, tmp_path, tiny):
    video, wanted = excerpt(name, tmp_path), CLIPS[name]["static_scores"]
    last = len(wanted) - 2
    forward = rows(RAFT_STATIC_FLOW, video, [*neighbours(last), (0, last)])
    back = rows(RAFT_STATIC_FLOW_BACK, video, [(0, last)])
    assert [*forward.tolist(), back.item()] == pytest.approx(wanted, abs=TOLERANCE)


def test_a_frame_is_encoded_once_across_the_parts_of_a_batch(tiny, monkeypatch):
    encoded, features = [], Raft.features
    monkeypatch.setattr(Raft, "features", lambda *a: encoded.append(len(a[1])) or features(*a))
    monkeypatch.setitem(correlation.BATCH_PIXELS, True, 1)
    first, second, third, *_ = EXCERPTS["wide"]().copy()
    found = direct((first, second), (second, third))
    assert found == pytest.approx(CLIPS["wide"]["peaks"][:2], abs=TOLERANCE)
    assert encoded == [2, 1]


@pytest.mark.parametrize(
    "block",
    ["", "fnet", "cnet", *(f"update_block.{n}" for n in ("encoder", "gru", "flow_head", "mask"))],
)
def test_another_frame_or_block_fails_the_comparison(block, tiny, monkeypatch):
    frames = EXCERPTS["wide"]().copy()
    if block:
        change(monkeypatch, weights.RAFT, f"module.{block}")
    (found,) = direct((frames[0], frames[1 if block else 2]))
    assert abs(found - CLIPS["wide"]["peaks"][0]) > 10 * TOLERANCE


def test_frames_on_which_upstream_gives_no_flow_are_refused(tiny):
    with pytest.raises(ValueError, match="at least 121 pixels a side, not 200x120"):
        direct(tuple(np.zeros((2, 120, 200, 3), np.uint8)))


def test_a_file_like_the_official_one_loads(tmp_path, monkeypatch):
    made = seeded.tensors(weights.RAFT)
    network = Raft(saved(monkeypatch, weights.RAFT, made, tmp_path), CPU)
    assert torch.equal(network.model.feature_encoder.conv.bias, made["module.fnet.conv2.bias"])
