"""Beside VBench's imaging quality, on the same seeded weights."""

import numpy as np
import pytest
import torch

from kinemetric.errors import SetupError
from kinemetric.networks import checkpoint, weights
from kinemetric.networks.musiq import Musiq
from kinemetric.signals import musiq as module
from kinemetric.signals.musiq import musiq
from kinemetric.signals.signal import Request
from support import seeded
from support.excerpts import EXCERPTS, change, excerpt, saved
from support.reference import expected
from support.signals import rows_of
from support.videos import write_frames

CLIPS = expected("musiq", "vbench")["clips"]
TOLERANCE = 2e-4
BLOCKS = ["conv_root", "gn_root", "block1", "embedding", "transformer_encoder.scaleembed_input"]
BLOCKS += [f"transformer_encoder.transformer.encoderblock_{number}" for number in (0, 1)]


def mean_score(mode, video):
    rows = rows_of(lambda case: Request(musiq(mode), [(i,) for i in range(case.frames)]), video)
    assert rows.ndim == 1
    return np.asarray(rows, float).mean()


@pytest.mark.parametrize(
    "case", [pytest.param(c, marks=pytest.mark.slow) if "full" in c else c for c in CLIPS]
)
def test_scores_equal_upstreams(case, tmp_path, tiny, monkeypatch):
    size, name = case.split()
    monkeypatch.setattr(checkpoint, "read_tensors", lambda w: seeded.tensors(w, size == "full"))
    video = excerpt(name, tmp_path)
    found = {mode: mean_score(mode, video) for mode in CLIPS[case]}
    assert found == pytest.approx(CLIPS[case], abs=TOLERANCE)


def test_a_batch_in_parts_gives_the_same(tmp_path, tiny, monkeypatch):
    monkeypatch.setitem(module.BATCH_PIXELS, True, 2 * 121 * 139)
    found = mean_score("longer", excerpt("wide", tmp_path))
    assert found == pytest.approx(CLIPS["reduced wide"]["longer"], abs=TOLERANCE)


@pytest.mark.parametrize("block", ["", *BLOCKS])
def test_a_mirrored_clip_or_block_fails_the_comparison(block, tmp_path, tiny, monkeypatch):
    frames = EXCERPTS["tall"]()
    if block:
        change(monkeypatch, weights.MUSIQ, block)
    video = write_frames(tmp_path / "frames", frames if block else frames[:, ::-1])
    assert abs(mean_score("longer", video) - CLIPS["reduced tall"]["longer"]) > 10 * TOLERANCE


def test_each_mode_is_one_signal_with_its_own_key(tiny):
    assert musiq("shorter") is musiq("shorter")
    assert len({musiq(mode).name for mode in module.MODES}) == 4
    with pytest.raises(SetupError, match="Use longer, shorter, shorter_centercrop, None"):
        musiq("widest")


@pytest.mark.parametrize("prefix", ["", "module."])
def test_a_file_like_the_official_one_loads(prefix, tmp_path, monkeypatch):
    made = seeded.tensors(weights.MUSIQ)
    record = saved(monkeypatch, weights.MUSIQ, {prefix + k: v for k, v in made.items()}, tmp_path)
    assert torch.equal(Musiq(record, torch.device("cpu")).head[0], made["head.weight"])
