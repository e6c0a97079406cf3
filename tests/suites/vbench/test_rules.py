"""The semantic dimensions' rules, apart from their networks."""

import json
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import kinemetric
from kinemetric import Edit
from kinemetric.signals.detections import Detection
from kinemetric.suites.vbench import alignment, rules
from support import reference, scripted
from support.videos import panning

LEFT, ABOVE = (-1, 0), (0, -1)


def test_given_the_same_network_outputs_the_result_file_equals_vbenchs(made_up, tmp_path):
    reference.need(alignment.ACTION_FILE)
    videos, prompts = scripted.write_benchmark(tmp_path)
    wanted = reference.expected("semantic", "vbench")["results"]
    bench = kinemetric.VBench(torch.device("cpu"), str(prompts), str(tmp_path / "out"))
    result = bench.evaluate(videos_path=str(videos), name="run", dimension_list=list(wanted))
    found = json.loads((tmp_path / "out/run_eval_results.json").read_text())
    assert len(wanted) == 9
    assert found.keys() == wanted.keys()
    for dimension, (value, records) in wanted.items():
        assert found[dimension][0] == pytest.approx(value, abs=1e-6), dimension
        for ours, theirs in zip(found[dimension][1], records, strict=True):
            assert ours.pop("video_path") == str(videos / theirs.pop("video_path"))
            assert ours.keys() == theirs.keys()
            for key, each in theirs.items():
                assert ours[key] == pytest.approx(each, abs=1e-6), (dimension, key)
            assert isinstance(ours["video_results"], bool) == (dimension == "human_action")
    # No frame shows the vase: the definition leaves those videos out, and its companion does not.
    vases = result.scores.query("prompt == 'an orange vase'").set_index("metric")
    assert set(vases.loc["vbench.color", "status"]) == {"undefined"}
    assert set(vases.loc["vbench.color_bound", "value"]) == {0}
    means = result.summary.set_index("metric")["value"]
    assert 0 < means["vbench.spatial_directed"] < means["vbench.spatial_relationship"]
    assert 0 < means["vbench.scene_words"] < means["vbench.scene"]
    info = json.loads((tmp_path / "out/run_full_info.json").read_text())
    assert [Path(path).name for path in info[0].pop("video_list")][-1] == "one cat-2.mp4"
    assert info[0] == scripted.ENTRIES[0]


def box(name, left, top=0, caption=""):
    return Detection(name, (left, top, left + 10, top + 10), 1, caption)


def test_the_directed_score_knows_left_from_right_and_needs_both_objects():
    pair, twins = [box("car", 0), box("bicycle", 50)], [box("car", 0), box("car", 50)]
    assert [rules.on_axis(each, "bicycle", "car", LEFT) for each in (pair, twins)] == [1, 1]
    assert [rules.directed(each, "bicycle", "car", LEFT) for each in (pair, twins)] == [0, 0]
    assert rules.directed(pair, "car", "bicycle", LEFT) == 1
    assert rules.directed([box("cat", 0, 0), box("dog", 0, 50)], "cat", "dog", ABOVE) == 1
    # Half of each box is shared, which is a third of their union.
    assert rules.directed([box("a", 0), box("b", 5)], "a", "b", LEFT) == pytest.approx(0.3)


def test_a_colour_is_bound_to_its_own_object_and_words_are_whole():
    found = [box("car", 0, caption="a covered grey car"), box("wall", 20, caption="a blue wall")]
    assert all(rules.names_a_colour(found, "car", [colour]) for colour in ("red", "blue"))
    own = [
        colour for colour in ("red", "blue", "gray") if rules.has_own_colour(found, "car", colour)
    ]
    assert own == ["gray"]
    assert rules.has_parts("a barn", "bar")
    assert not rules.has_words("a barn", "bar")
    assert rules.has_words("two bars, at night", "bar")


@given(st.lists(st.tuples(st.sampled_from("ab"), *[st.integers(0, 6)] * 4), max_size=5))
def test_spatial_scores_keep_their_range_and_mirror_even_on_empty_boxes(drawn):
    found = [Detection(name, (x, y, x + w, y + h), 1) for name, x, y, w, h in drawn]
    score = rules.directed(found, "a", "b", LEFT)
    assert 0 <= score <= rules.on_axis(found, "a", "b", LEFT) <= 1
    assert score == rules.directed(found, "b", "a", (1, 0))


@pytest.mark.parametrize(
    ("metric", "targets", "reason"),
    [
        ("object_class~detr", {"object": "dragon"}, "not on 'dragon'"),
        ("color~detr", {"object": "cat", "color": "teal"}, "colours are white"),
        ("spatial_relationship", {"object": "cat and dog", "relation": "near"}, "left, right"),
        ("human_action", {"action": "riding bikes"}, "'riding a bike' is nearest"),
    ],
)
def test_a_target_that_a_network_cannot_name_fails_and_never_scores_zero(
    tiny, metric, targets, reason
):
    scores = kinemetric.score(Edit(panning(2), targets=targets), f"vbench.{metric}").scores
    assert scores["status"].tolist() == ["failed"]
    assert reason in scores["reason"][0]
