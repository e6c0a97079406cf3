from dataclasses import replace

import numpy as np
import pytest
import torch

import kinemetric
from kinemetric.signals.pixels import mean_difference
from kinemetric.signals.signal import FrameSignal, each_window
from kinemetric.suites import vde
from kinemetric.suites.dimension import Dimension
from kinemetric.suites.metric import Options
from kinemetric.suites.registry import METRICS
from kinemetric.suites.vbench import quality
from kinemetric.video.clip import VideoInfo
from kinemetric.video.frame import pixels
from support import reference
from support.reference import arrays, expected
from support.videos import panning

CONSISTENCY, MOTION = expected("consistency"), expected("motion")


def from_features(metric, features, **options):
    """A metric's score, given each frame's features."""
    plan = METRICS[metric].plan(VideoInfo(len(features), 64, 64, 8), Options(**options))
    rows = torch.as_tensor(features).double()
    return plan.finish(*(rows[[w[0] for w in request.windows]] for request in plan.requests))


def score_with(monkeypatch, dimension, measure, video, chunks):
    """VDE of a dimension whose signal is swapped, through the whole engine."""
    signal = FrameSignal(name="swapped", view=pixels, load=each_window(measure))
    metric = vde.drift_metric("swapped", replace(dimension, signals=(signal,)))
    monkeypatch.setitem(METRICS, metric.name, metric)
    return kinemetric.score(video, metric.name, chunks=chunks)


def turning(frames, degrees):
    angles = np.radians(degrees) * np.arange(frames) / frames
    return np.stack([np.cos(angles), np.sin(angles)], -1)


@pytest.mark.parametrize("case", expected("chunking")["cases"])
def test_chunks_equal_upstream(case):
    video = VideoInfo(case["frames"], 64, 64, case["fps"])
    for key, dimension in {
        "dynamic": quality.DYNAMIC_PORTABLE,
        "other_metrics": quality.AESTHETIC,
    }.items():
        chunks = vde.cut(dimension.frames(video), case["n_chunks"])
        found = (
            {
                "frames_per_chunk": len(chunks[0]),
                "first": [chunk[0] for chunk in chunks],
                "last": [chunk[-1] for chunk in chunks],
            }
            if chunks[0]
            else None
        )
        assert found == case[key]


@pytest.mark.parametrize("metric", ["vde.subject", "vde.background"])
@pytest.mark.parametrize("name", CONSISTENCY["cases"])
def test_consistency_drift_equals_upstream(name, metric):
    score = from_features(metric, arrays(CONSISTENCY["input"])[name])
    case, limits = (
        CONSISTENCY["cases"][name],
        {"rel": CONSISTENCY["rtol"], "abs": CONSISTENCY["atol"]},
    )
    assert score.trace.values.tolist() == pytest.approx(case["chunk_scores"], **limits)
    assert score.value == pytest.approx(case["vde"], **limits)


@pytest.mark.parametrize("name", MOTION["cases"])
def test_motion_drift_equals_upstream_given_its_interpolator(monkeypatch, name):
    def error(before, middle, after):
        return mean_difference((before / 2 + after / 2 + 0.25).astype(np.uint8), middle)

    case, limits = MOTION["cases"][name], {"rel": MOTION["rtol"], "abs": MOTION["atol"]}
    frames = arrays(MOTION["input"])[name]
    result = score_with(monkeypatch, quality.SMOOTHNESS_PORTABLE, error, frames, case["n_chunks"])
    assert result.chunks["value"].tolist() == pytest.approx(case["chunk_scores"], **limits)
    assert result.scores["value"].item() == pytest.approx(case["vde"], **limits)


@pytest.mark.parametrize("name", reference.NAMES)
def test_brightness_drift_of_real_clips_equals_upstream(monkeypatch, name):
    brightness = Dimension(name="brightness", about="", signals=(), terms=lambda means: means)
    result = score_with(monkeypatch, brightness, np.mean, reference.clip(name), 10)
    wanted = reference.CLIPS["vde"]["brightness"]["per_video"][name]
    assert result.chunks["value"].tolist() == pytest.approx(wanted["chunk_scores"], abs=1e-4)
    assert result.scores["value"].item() == pytest.approx(wanted["vde"], abs=1e-4)


def test_only_the_anchored_companion_sees_a_steady_morph():
    features = turning(200, 90)
    assert from_features("vde.subject", features).value == pytest.approx(0, abs=1e-9)
    wanted = 1 - np.cos(np.radians(9) * np.arange(1, 10)).mean()
    assert from_features("vde.subject_anchored", features).value == pytest.approx(wanted)


def test_the_mean_form_compares_across_chunk_counts(monkeypatch):
    fading = np.linspace(200, 160, 40).round().astype(np.uint8)[:, None, None, None]
    signal = FrameSignal(name="mean", view=pixels, load=each_window(np.mean))
    dimension = Dimension(name="mean", about="", signals=(signal,), terms=lambda means: means)
    for metric in (vde.drift_metric("x", dimension), vde.mean_metric("x", dimension)):
        monkeypatch.setitem(METRICS, metric.name, metric)
    video = np.broadcast_to(fading, (40, 4, 4, 3))
    ten, twenty = (
        kinemetric.score(video, "vde.x,vde.x_mean", chunks=n).scores["value"] for n in (10, 20)
    )
    assert ten[1] == pytest.approx(ten[0] / 45)
    assert twenty[0] > 3.5 * ten[0]
    assert twenty[1] == pytest.approx(ten[1], rel=0.1)


def test_log_weights_reach_the_metric():
    features = arrays(CONSISTENCY["input"])["slow_walk"]
    chunks = np.array(CONSISTENCY["cases"]["slow_walk"]["chunk_scores"])
    wanted = (np.log(np.arange(9, 0, -1)) * np.abs(chunks[1:] / chunks[0] - 1)).sum()
    assert from_features("vde.subject", features, weighting="log").value == pytest.approx(
        wanted, 1e-3
    )


def test_dynamic_drift_when_chunks_are_still():
    moving = panning(30, speed=4)
    videos = {
        "still": moving[[0] * 30],
        "stops": moving[np.minimum(np.arange(30), 14)],
        "starts": moving[np.maximum(np.arange(30), 15)],
        "short": moving[:29],
    }
    result = kinemetric.score(videos, "vde.dynamic~dis")
    rows = result.scores.set_index("model")
    assert rows["value"][["still", "stops"]].tolist() == [0, 5 + 4 + 3 + 2 + 1]
    assert "first chunk" in rows["reason"]["starts"]
    assert "needs 30 frames" in rows["reason"]["short"]
    assert result.chunks.query("model == 'starts'")["value"].tolist() == [0] * 5 + [1] * 5
