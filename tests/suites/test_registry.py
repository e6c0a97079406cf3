import numpy as np
import pytest

import kinemetric
from kinemetric.book.footage import drifting_clips
from kinemetric.errors import SetupError
from kinemetric.inputs.collect import collect
from kinemetric.suites.metric import Options
from kinemetric.suites.registry import METRICS, select, weights_of
from support import reference
from support.vbench import LIGHT
from support.videos import panning


def names(*arguments):
    return [metric.name for metric in select(*arguments)]


def test_every_metric_keeps_its_bounds_and_a_still_video_has_no_drift(tiny):
    moving = panning(31, speed=4)
    black = np.zeros_like(moving)
    scores = kinemetric.score([moving, moving[[0] * 31], black], LIGHT).scores
    assert set(scores["status"]) == {"ok"}
    for row in scores.itertuples():
        low, high = METRICS[row.metric].bounds
        assert low <= row.value <= high, row.metric
    assert set(scores.query("video != '0' and metric.str.startswith('vde')")["value"]) == {0}


def test_a_suite_selects_one_form_of_each_metric_that_the_videos_allow():
    assert (len(names("vbench")), len(names("vbench", "portable"))) == (16 + 3, 16 + 2)
    assert not [name for name in names("vbench,vde") if "~" in name]
    assert names("VDE.subject, vde.subject", "portable") == ["vde.subject~dino_s16"]
    for described, count in [({}, 7), ({"prompt": "a"}, 9), ({"targets": {"scene": "bar"}}, 9)]:
        tasks = collect(kinemetric.Edit(panning(2), **described))
        assert len(names("vbench", "official", None, tasks)) == count
    with pytest.raises(SetupError, match="no portable form"):
        select("vbench.scene_words", "portable")


def test_frames_too_small_for_raft_or_amt_get_a_reason_and_no_score(tiny):
    metrics = "vbench.dynamic_degree,vde.motion"
    scores = kinemetric.score(panning(30, height=112, width=200), metrics).scores
    assert set(scores["status"]) == {"undefined"}
    assert scores["reason"].str.contains("too small").all()


def test_quick_and_portable_metrics_need_only_the_hub():
    needed = weights_of([*select(None), *select("vbench,vde,editing,chronomagic", "portable")])
    assert {each.file.host for each in needed} == {"hub"}


def test_signatures_hold_what_moves_a_value_and_nothing_else():
    variants = [Options(), Options(chunks=5), Options(weighting="log"), Options(fps=24)]
    distinct = {m.name: len({m.signature(o) for o in variants}) for m in select("vbench,vde")}
    assert distinct["vbench.subject_consistency"] == 1
    assert distinct["vde.subject_anchored"] == 2
    assert distinct["vde.subject"] == 3
    assert distinct["vde.dynamic"] == 3
    assert "dino_b16@93181583" in METRICS["vde.subject"].signature(Options())


def test_trained_stand_ins_respond_to_their_faults():
    metrics = ["vbench.imaging_quality", "vbench.aesthetic_quality", "vde.subject_anchored"]
    reference.need(*(each.file for each in weights_of(select(metrics, "portable"))))
    clips = {name: frames[::10] for name, frames in drifting_clips().items()}
    noise = np.random.default_rng(0).normal(0, 25, clips["unaltered"].shape)
    clips["noise"] = (clips["unaltered"] + noise).clip(0, 255).astype(np.uint8)
    summary = kinemetric.score(clips, metrics, networks="portable").summary
    imaging, aesthetic, anchored = (
        summary.query("metric == @m").set_index("model")["value"]
        for m in names(metrics, "portable")
    )
    assert max(imaging["blur"], imaging["noise"]) < 0.8 * imaging["unaltered"]
    assert aesthetic["noise"] < aesthetic["unaltered"]
    assert anchored["subject morph"] > 3 * anchored["unaltered"]
