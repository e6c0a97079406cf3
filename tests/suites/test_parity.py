"""The official networks beside the upstream tools' scores."""

import pytest

import kinemetric
from kinemetric.suites.registry import select
from support import reference
from support.reference import CLIPS

TOLERANCE = 1e-4


def on_clips(quick):
    """That many of the shortest clips in the quick tests, and all of them in the slow ones."""
    every = pytest.param(reference.NAMES, marks=pytest.mark.slow)
    return pytest.mark.parametrize("names", [reference.NAMES[:quick], every], ids=["few", "all"])


def check(result, name):
    """Every figure that upstream gave for a clip, among the metrics that were run."""
    scores = result.scores[result.scores["video"] == name].set_index("metric")
    assert len(scores)
    for metric, row in scores.iterrows():
        suite, _, short = metric.partition(".")
        wanted = CLIPS[suite][short]["per_video"][name]
        if suite == "vbench":
            assert row["value"] == pytest.approx(wanted, abs=TOLERANCE), metric
        elif wanted["vde"] is None:
            assert row["status"] == "undefined"
        else:
            chunks = result.chunks.query("video == @name and metric == @metric")["value"]
            assert chunks.tolist() == pytest.approx(wanted["chunk_scores"], abs=TOLERANCE), metric
            assert row["value"] == pytest.approx(wanted["vde"], abs=TOLERANCE), metric


def score_clips(names, metrics, folder):
    reference.need(*(each.file for m in select(metrics) for each in m.weights))
    for name in names:
        (folder / name).symlink_to(reference.clip(name))
    return kinemetric.score([folder / name for name in names], metrics)


@on_clips(2)
def test_consistency_flickering_and_their_drift(names, tmp_path):
    plain = ["subject_consistency", "background_consistency", "temporal_flickering"]
    metrics = [*(f"vbench.{name}" for name in plain), "vde.subject", "vde.background"]
    result = score_clips(names, metrics, tmp_path)
    for name in names:
        check(result, name)
    if names == reference.NAMES:
        wanted = [CLIPS["vbench"][name]["aggregate"] for name in plain]
        assert result.summary["value"][:3].tolist() == pytest.approx(wanted, abs=TOLERANCE)


@on_clips(1)
def test_aesthetic_quality_and_its_drift(names, tmp_path):
    result = score_clips(names, ["vbench.aesthetic_quality", "vde.aesthetic"], tmp_path)
    for name in names:
        check(result, name)


@pytest.mark.parametrize("name", ["subject", "background", "aesthetic"])
def test_drift_of_synthetic_frames(name):
    case = reference.expected("backbone")
    reference.need(*(each.file for each in select(f"vde.{name}")[0].weights))
    frames = reference.arrays(case["input"])["frames"]
    result = kinemetric.score(frames, f"vde.{name}", chunks=case["n_chunks"])
    wanted = case["expected"][name]
    chunks = pytest.approx(wanted["chunk_scores"], abs=case["atol_chunk_score"])
    assert result.chunks["value"].tolist() == chunks
    assert result.scores["value"].item() == pytest.approx(wanted["vde"], abs=case["atol_vde"])
