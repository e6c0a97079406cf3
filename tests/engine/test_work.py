"""No work is done twice."""

import shutil
from collections import Counter

import av
import pandas as pd
import pytest
import torch

import kinemetric
from kinemetric.networks.clip import ImageTower, TextTower
from kinemetric.networks.dino import Dino
from kinemetric.signals import flow
from kinemetric.video import file, resize
from support.vbench import LIGHT as EVERY_METRIC
from support.videos import panning, write_video


@pytest.fixture
def counts(tiny, monkeypatch):
    """Frames out of the decoder, files opened, images into each network, and other passes."""
    counted = Counter()

    def count(owner, name, label, amount=lambda *arguments: 1):
        original = getattr(owner, name)

        def counting(*arguments, **keywords):
            counted[label(*arguments) if callable(label) else label] += amount(*arguments)
            return original(*arguments, **keywords)

        monkeypatch.setattr(owner, name, counting)

    for network in (Dino, ImageTower):
        count(network, "__call__", lambda self, images: self, lambda self, images: len(images))
    count(TextTower, "__call__", "texts")
    count(av, "open", "opened")
    count(file.VideoFile, "with_scalers", "decodes")
    count(file, "check_size", "frames")
    count(resize, "crop_centre", "CLIP preprocessings")
    count(flow, "dis_flow", "flows")
    return counted


def images(counts):
    return [number for key, number in counts.items() if not isinstance(key, str)]


def test_all_metrics_share_one_decode_and_one_pass_of_each_network(runs, counts, tmp_path):
    first = kinemetric.score(runs, EVERY_METRIC, out=tmp_path / "out")
    assert set(first.scores["status"]) == {"ok"}
    assert (counts["decodes"], counts["frames"]) == (4, 4 * 33)
    assert counts["opened"] == 2 * 4, "once to count packets and once to decode"
    assert images(counts) == [4 * 33] * 4, "two DINOs and two CLIPs"
    assert counts["CLIP preprocessings"] == 4 * 33
    # 32 pairs, 16 even triples, and 5 more for the chunks that start on an odd frame.
    assert counts["flows"] == 4 * (32 + 16 + 5)

    report = (tmp_path / "out/report.html").read_text()
    counts.clear()
    second = kinemetric.score(runs, EVERY_METRIC, out=tmp_path / "out")
    assert not counts
    pd.testing.assert_frame_equal(first.scores, second.scores, check_exact=True)
    assert (tmp_path / "out/report.html").read_text().count("<img") == report.count("<img") > 0


def test_repeated_frames_and_copied_videos_are_measured_once(tmp_path, counts):
    frames = panning(5)[[0, 0, 1, 2, 1, 3, 4] * 3]
    video = write_video(tmp_path / "a.mkv", frames, codec="ffv1", pixels="bgr0")
    shutil.copy(video, tmp_path / "b.mkv")
    result = kinemetric.score([video, tmp_path / "b.mkv"], "vbench.aesthetic_quality", cache=False)
    assert (counts["decodes"], images(counts)) == (1, [5])
    singles = kinemetric.score(torch.from_numpy(frames[:, None]), "vbench.aesthetic_quality")
    assert result.scores["value"].tolist() == pytest.approx([singles.scores["value"].mean()] * 2)
    assert len(singles.scores) == 21


def test_a_new_metric_chunk_count_or_name_costs_nothing(runs, counts):
    kinemetric.score(runs, "vde.subject", chunks=7)
    (runs[0] / "0.mp4").rename(runs[0] / "renamed.mp4")
    counts.clear()
    kinemetric.score(runs, "vbench.subject_consistency,vde.subject,vde.subject_anchored", chunks=11)
    assert not counts


def test_another_chunk_count_measures_only_the_triples_that_are_new(runs, counts):
    kinemetric.score(runs[0] / "0.mp4", "vbench.motion_smoothness~dis")
    counts.clear()
    topped_up = kinemetric.score(runs[0] / "0.mp4", "vde.motion~dis")
    assert counts["flows"] == 5
    fresh = kinemetric.score(runs[0] / "0.mp4", "vde.motion~dis", cache=False)
    pd.testing.assert_frame_equal(topped_up.chunks, fresh.chunks, check_exact=True)


def test_a_video_replaced_under_its_name_is_measured_again(runs, counts):
    before = kinemetric.score(runs[0], "vbench.subject_consistency").scores["value"]
    write_video(runs[0] / "0.mp4", panning(33, seed=9))
    counts.clear()
    after = kinemetric.score(runs[0], "vbench.subject_consistency").scores["value"]
    assert counts["decodes"] == 1
    assert (before == after).tolist() == [False, True]
