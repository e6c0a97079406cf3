"""Beside what VBench-I2V wrote and what its leaderboard printed."""

import json
from pathlib import Path

import pandas as pd
import pytest
import torch

import kinemetric
from kinemetric.networks import checkpoint, weights
from kinemetric.results.leaderboards import PUBLISHED
from kinemetric.results.vbench_totals import totals
from kinemetric.suites.vbench.prompts import read_briefs
from kinemetric.suites.vbench_i2v import inputs
from kinemetric.suites.vbench_i2v.camera import motions_seen
from kinemetric.suites.vbench_i2v.dimensions import DIMENSIONS, PARTS
from support import i2v, reference, shots
from support import tiny as seeded
from support.videos import carphone

EXPECTED = reference.expected("i2v", "vbench")


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    i2v.write_benchmark(tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(dimensions):
        bench = kinemetric.VBenchI2V("cpu", "prompts.json", "out", progress=False)
        bench.evaluate("videos", "run", dimensions, resolution="8-5")
        return json.loads(Path("out/run_eval_results.json").read_text())

    return run


def assert_same(ours, theirs, key=""):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        for name in theirs:
            assert_same(ours[name], theirs[name], name)
    elif isinstance(theirs, list):
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other)
    elif isinstance(theirs, str):
        assert (Path(ours).name if key.endswith("_path") else ours) == theirs
    else:
        assert ours == pytest.approx(theirs, abs=1e-6)


def test_the_result_file_equals_upstreams(tiny, evaluate):
    results = evaluate([*i2v.LIKENESS, "camera_motion~dis", "temporal_flickering"])
    assert results.keys() == {*i2v.LIKENESS, "camera_motion~dis", "temporal_flickering"}
    for key, ours in results.items():
        assert_same(ours, EXPECTED["reduced"][key.partition("~")[0]])
    entries = json.loads(Path("out/run_full_info.json").read_text())
    assert entries[1]["image_name"] == "a woman.jpg"
    assert entries[1]["video_list"] == [str(Path("videos/a woman-0.mp4"))]


@pytest.mark.slow
def test_trained_dino_gives_upstreams_subject(evaluate):
    reference.need(weights.DINO_B16.file)
    kinemetric.unload()
    assert_same(evaluate(["i2v_subject"])["i2v_subject"], EXPECTED["full"]["i2v_subject"])


@pytest.mark.slow
def test_dreamsim_at_its_size_gives_upstreams_background(tiny, evaluate, monkeypatch):
    monkeypatch.setattr(checkpoint, "read_tensors", lambda record: seeded.tensors(record, True))
    assert_same(evaluate(["i2v_background"])["i2v_background"], EXPECTED["full"]["i2v_background"])


@pytest.mark.slow
def test_cotracker_gives_upstreams_labels(tiny):
    pytest.importorskip("cotracker", reason="needs the cotracker package")
    for count, labels in EXPECTED["full"]["cotracker2"].items():
        video = kinemetric.Edit(carphone()[::10][: int(count)], targets={"camera": "static"})
        seen = list(kinemetric.score(video, "vbench_i2v").terms["term"])
        # Under five frames upstream's tracker never runs, and every point ends in a corner.
        assert (seen == labels) == (int(count) > 4)


def test_the_same_tracks_get_upstreams_labels():
    seen = (motions_seen(torch.tensor(shots.tracks(seed)), 200) for seed in range(300))
    assert [" ".join(sorted(labels)) for labels in seen] == EXPECTED["labels"]


def test_all_published_totals_recompute():
    table = pd.read_csv(PUBLISHED / "vbench_i2v_scores.csv")
    found = totals({name: table[name] / 100 for name in DIMENSIONS if name in table}, PARTS)
    assert (len(table), list(found)) == (14, ["I2V", "Quality", "Total"])
    for name, values in found.items():
        assert (100 * values - table[name.lower()]).abs().max() < 0.015


def test_the_prompts_are_as_the_columns_count_them():
    briefs = read_briefs(*reference.need(inputs.PROMPT_FILE))
    for name, column in DIMENSIONS.items():
        assert sum(name in brief.dimensions for brief in briefs) == column.prompts
    rows = pd.DataFrame(inputs.prompt_rows("16:9"))
    assert (rows["video"].nunique(), rows["image"].nunique()) == (5 * 1118, 355)
    assert sorted(rows["camera"].value_counts()) == [5 * 109] * 7 + [5 * 355]
    assert rows["image"].str.startswith("crop/16-9/").all()
