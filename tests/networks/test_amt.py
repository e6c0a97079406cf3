"""Beside VBench's motion smoothness, on the same seeded weights."""

import typing

import numpy as np
import pytest
import torch

from kinemetric.networks import weights
from kinemetric.networks.amt import Amt
from kinemetric.signals.amt import AMT_MIDPOINT_ERROR
from kinemetric.signals.signal import Request
from support import seeded
from support.excerpts import EXCERPTS, change, excerpt, saved
from support.reference import expected
from support.signals import rows_of

CLIPS = expected("amt", "vbench")["clips"]
CPU = torch.device("cpu")
TOLERANCE = 1e-6
BLOCKS = sorted({key.partition(".")[0] for key in seeded.tensors(weights.AMT)})


@torch.inference_mode()
def direct(frames):
    return AMT_MIDPOINT_ERROR.load(CPU)([tuple(frames)]).item()


@pytest.mark.parametrize(
    "name", ["wide", "tall", *(pytest.param(n, marks=pytest.mark.slow) for n in ("cat", "glider"))]
)
def test_errors_equal_upstreams(name, tmp_path, tiny):
    def request(case):
        return Request(
            AMT_MIDPOINT_ERROR, [(i, i + 1, i + 2) for i in range(0, case.frames - 2, 2)]
        )

    found = np.asarray(rows_of(request, excerpt(name, tmp_path)))
    assert found == pytest.approx(np.divide(CLIPS[name]["differences"], 255), abs=TOLERANCE)
    assert 1 - found.mean() == pytest.approx(CLIPS[name]["score"], abs=TOLERANCE)


@pytest.mark.parametrize("block", ["", *BLOCKS])
def test_another_order_or_block_fails_the_comparison(block, tiny, monkeypatch):
    if block:
        change(monkeypatch, weights.AMT, block)
    found = direct(EXCERPTS["wide"]()[[0, 1, 2] if block else [2, 1, 0]])
    assert abs(found - CLIPS["wide"]["differences"][0] / 255) > 10 * TOLERANCE


def test_frames_on_which_upstream_gives_no_picture_are_refused(tiny):
    with pytest.raises(ValueError, match="at least 113 pixels a side, not 112x200"):
        direct(np.zeros((3, 200, 112, 3), np.uint8))
    assert direct(np.zeros((3, 200, 113, 3), np.uint8)) < 0.1


def test_a_file_like_the_official_one_loads(tmp_path, monkeypatch):
    made = seeded.tensors(weights.AMT)
    # Made this way, a mapping names the alias in its pickle, which PyTorch refuses by default.
    content = typing.OrderedDict(state_dict=typing.OrderedDict(made))
    record = saved(monkeypatch, weights.AMT, content, tmp_path)
    assert torch.serialization.get_unsafe_globals_in_checkpoint(record.fetch()) == [
        "typing.OrderedDict"
    ]
    assert torch.equal(Amt(record, CPU).features.conv.bias, made["feat_encoder.conv2.bias"])
