"""The faults chapter and the chapter of differences."""

import dataclasses
import functools
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
from scipy import stats

from kinemetric.book import build, graded, responses, survey, trial
from kinemetric.signals.pixels import DIFFERENCE
from kinemetric.signals.signal import Request
from kinemetric.suites import registry
from kinemetric.suites.metric import Metric, Plan, Score, failed

FLICKERING = "vbench.temporal_flickering"
COLOUR = registry.METRICS["videobench.color_consistency"]
graded_clips = functools.cache(graded.graded_clips)


def largest_jump(video, options):
    pairs = [(index, index + 1) for index in range(video.frames - 1)]
    return Plan([Request(DIFFERENCE, pairs)], lambda jumps: Score(float(jumps.max())))


JUMP = Metric(
    name="later.jump",
    about="",
    paper="",
    signals=(DIFFERENCE,),
    plan=largest_jump,
    higher_is_better=False,
)


@pytest.fixture
def register(clone, monkeypatch):
    """Leaves one metric that needs no network in the registry, and adds others to it."""
    only = {FLICKERING: registry.METRICS[FLICKERING]}
    for module in (registry, survey):
        monkeypatch.setattr(module, "METRICS", only)
    return lambda metric: only.update({metric.name: metric})


def run(**changes):
    parameters = build.read_profile("laptop")["faults"] | {"out": "out", "device": "cpu"}
    parameters |= {"metrics": [], "measure": "all"} | changes
    return trial.FaultsChapter(**parameters).trial(*graded_clips(parameters["seed"]))


def files(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_a_new_suite_joins_every_table_and_only_it_is_timed(register, clone, monkeypatch):
    before = run()
    written = files(clone / "out")
    with monkeypatch.context() as patch:
        patch.delattr(trial, "score")
        patch.delattr(trial, "_TimedEngine")
        run()
    assert files(clone / "out") == written

    register(JUMP)
    assert run(measure="nothing").note == "stored result, which lacks later.jump"
    after = run()
    moved = responses.responses(after)
    assert moved.loc[JUMP.name, ("hard cuts", 1)] < -responses.MOVED
    assert moved.loc[FLICKERING, ("blur", 3)] > responses.MOVED
    assert not moved["wrong prompt"].any(axis=None)
    assert responses.frozen(after).loc[JUMP.name, "unbeaten"] == "yes"
    assert responses.advice(after)["use"]["hard cuts"] == JUMP.name
    assert responses.costs(after)["seconds per frame"][JUMP.name] > 0
    assert after.costs.loc[FLICKERING].equals(before.costs.loc[FLICKERING])


def test_a_judged_metric_is_never_planned(register):
    judged = dataclasses.replace(JUMP, plan=lambda *_: pytest.fail("it was planned"))
    register(dataclasses.replace(judged, procedure=COLOUR.procedure))
    assert list(run().values) == [FLICKERING]
    assert "stored result" in run(metrics="later").note


def test_a_metric_without_values_is_named_with_its_reason(register, capsys):
    register(dataclasses.replace(JUMP, name="later.needy", needs=("depth",)))
    register(dataclasses.replace(JUMP, name="later.broken", plan=lambda *_: failed("it broke")))
    found = run()
    assert [gap["reason"] for gap in found.run["gaps"]] == ["it broke", "no depth was given"]
    assert "some videos failed" in capsys.readouterr().out
    assert found.costs["seconds_per_frame"].isna().tolist() == [False, True, True, False]
    assert responses.responses(found).isna().all(axis=1).tolist() == [False, True, True]
    assert responses.frozen(found)["unbeaten"].tolist() == ["yes", "", ""]
    assert responses.duplicates(found).empty


def test_an_unreachable_network_leaves_the_stored_result(clone, monkeypatch):
    monkeypatch.setenv("KINEMETRIC_MIRROR", str(clone / "empty"))
    found = run(metrics="editing.lpips", networks="official")
    assert "laptop profile, not regenerated: needs squeezenet" in found.note


def test_the_scale_and_the_rule_on_numbers_worked_by_hand(clone):
    stored = run(measure="nothing")
    # Takes of 10, 11 and 12 have a deviation of 1.
    values = pd.DataFrame(10.0, stored.values.index.drop("all", level="shot"), [*"abcd"])
    values = values.sort_index()
    for take in (2, 3):
        values.loc[("clean", take), :] = 9.0 + take
    for grade, row in enumerate([(6, 1, 0, 12), (5, 1, 0, 12), (4, 20, 0, 12)], 1):
        values.loc[("blur", grade), :] = [row] * 3
    values.loc[("blur", 1, "car"), "a"] = 99
    values["d"] *= 1000
    run_ = {
        "metrics": {name: {"higher_is_better": name != "d"} for name in values},
        "needs": {"a": [], "b": ["prompt"], "c": ["source"], "d": []},
    }
    made = trial.Trial(values, pd.DataFrame({"seconds_per_frame": 1.0}, values.columns), run_)
    blur = responses.responses(made)["blur"].to_numpy()
    assert blur.tolist() == [[-4, -5, -6], [-9, -9, 10], [-10] * 3, [-2] * 3]
    assert responses.advice(made)["use"][["blur", "noise"]].tolist() == ["a", "none of these"]


def test_duplicates_agree_with_scipy(clone):
    stored = run(measure="nothing")
    groups = responses.duplicates(stored)["least correlation"]
    assert any({"vde.motion~dis", "vde.motion_mean~dis"} <= {*g.split(", ")} for g in groups.index)
    for group, least in groups.items():
        columns = stored.values[group.replace(" (reversed)", "").split(", ")].dropna()
        each = [stats.spearmanr(shot).statistic for _, shot in columns.groupby("shot")]
        assert least == pytest.approx(np.abs(np.mean(each, axis=0)).min())
        assert least >= responses.ALIKE


def printed(path):
    outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])]
    return " ".join(str(o.get("text") or o["data"].get("text/html", "")) for o in outputs)


@pytest.mark.slow
def test_the_full_profile_shows_the_laptop_results_and_says_so(clone):
    parameters = build.read_profile("full")["faults"]
    papermill.execute_notebook("notebooks/faults.ipynb", "run.ipynb", parameters)
    assert "stored result of the laptop profile" in printed("run.ipynb")
    assert not Path("data/results/full/faults").exists()


@pytest.mark.slow
def test_the_differences_show_without_a_download(clone, monkeypatch):
    for name in ("KINEMETRIC_MIRROR", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(name, str(clone / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    parameters = build.read_profile("full")["differences"]
    papermill.execute_notebook("notebooks/differences.ipynb", "run.ipynb", parameters)
    text = " ".join(printed("run.ipynb").split())
    for part in (
        "several GPUs: 0.890 Kinemetric: 0.820",
        "read at position: 0 Kinemetric's tokeniser: 76",
        "restated: nan Kinemetric: 1.00",
        "agree: False Kinemetric, two calls agree: True",
        "Kinemetric: toy lacks the tensor weight",
        "Kinemetric: misspelt.pth is not a file",
        "restated: 49.9 Kinemetric: 10.1",
        "restated: 720; Kinemetric: Verdict(score=3",
        "restated: {'A': 2, 'B': 4} Kinemetric: {'A': 2, 'B': 5}",
        "restated: 182.5 Kinemetric: {'a': 4.0, 'b': 2.0}",
    ):
        assert part in text
