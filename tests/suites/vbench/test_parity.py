"""From real files to each dimension's score, beside VBench's on the same weights."""

import json

import numpy as np
import pytest

import kinemetric
from kinemetric import Edit
from kinemetric.book.footage import read_frames
from kinemetric.networks import tag2text, weights
from kinemetric.suites.registry import select, weights_of
from kinemetric.suites.vbench.prompts import ACTION_FILE
from support import reference
from support.excerpts import excerpt


def expected(name):
    return reference.expected(name, "vbench")


@pytest.fixture
def evaluate(tmp_path):
    """The result file's entry for one video, under an entry of the file of prompts."""

    def run(video, entry, **more):
        (dimension,) = entry["dimension"]
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        (folder / f"{entry['prompt_en']}-0.mp4").symlink_to(video)
        (folder / "prompts.json").write_text(json.dumps([entry]))
        bench = kinemetric.VBench("cpu", folder / "prompts.json", folder, progress=False)
        assert not bench.evaluate(folder, "run", dimension_list=[dimension], **more).failed
        return json.loads((folder / "run_eval_results.json").read_text()).get(dimension)

    return run


def plain(dimension, prompt="a clip"):
    return {"prompt_en": prompt, "dimension": [dimension]}


def test_grits_four_dimensions(tiny, evaluate):
    reference.need(weights.BERT_VOCABULARY.file)
    case = expected("grit")["cases"]["portrait"]
    for name, each in case["results"].items():
        value, _ = evaluate(reference.clip(case["clip"]), each["entry"])
        assert value == pytest.approx(each["value"], abs=1e-6), name


def test_scene(tiny, evaluate):
    reference.need(weights.BERT_VOCABULARY.file, tag2text.TAGS.file)
    case = expected("tag2text_swin")["reduced"][name := "nat_cat_portrait.mp4"]
    assert evaluate(reference.clip(name), plain("scene") | case["entry"])[0] == case["scene"]


def test_human_action_and_the_two_on_viclip(tiny, evaluate):
    reference.need(ACTION_FILE)
    case = expected("umt")["cases"][1]
    for name, verdict in case["video_results"].items():
        entry = plain("human_action", name.removesuffix("-0.mp4"))
        assert evaluate(reference.clip(case["clip"]), entry)[1][0]["video_results"] is verdict
    case = expected("viclip")["cases"][0]
    for name in ("temporal_style", "overall_consistency"):
        value, _ = evaluate(reference.clip(case["clip"]), plain(name, case["prompt"]))
        assert value == pytest.approx(case["video_results"], abs=1e-4)


def test_smoothness_dynamic_degree_and_imaging(tiny, evaluate, tmp_path):
    for name in ("wide", "tall"):
        video = excerpt(name, tmp_path)
        value, _ = evaluate(video, plain("motion_smoothness"))
        assert value == pytest.approx(expected("amt")["clips"][name]["score"], abs=1e-5)
        _, (record,) = evaluate(video, plain("dynamic_degree"))
        assert record["video_results"] is expected("raft")["clips"][name]["dynamic"]
    video = excerpt("large", tmp_path)
    for mode in ("longer", "shorter"):
        wanted = expected("musiq")["clips"]["reduced large"][mode]
        found = evaluate(video, plain("imaging_quality"), imaging_quality_preprocessing_mode=mode)
        assert (100 * found[0], found[1][0]["video_results"]) == pytest.approx([wanted] * 2, 1e-5)


@pytest.mark.parametrize("name", ["tall", pytest.param("cat", marks=pytest.mark.slow)])
def test_the_static_filter(tiny, evaluate, tmp_path, name):
    passed = evaluate(excerpt(name, tmp_path), plain("temporal_flickering")) is not None
    assert passed is expected("raft")["clips"][name]["static"]


@pytest.mark.parametrize("number", [2, pytest.param(0, marks=pytest.mark.slow)])
def test_appearance_style_on_trained_weights(evaluate, number):
    reference.need(weights.CLIP_B32.file)
    case, name = expected("appearance_style")["cases"][number], "appearance_style"
    entry = plain(name) | {"auxiliary_info": {name: {name: case["style"]}}}
    value, (record,) = evaluate(reference.clip(case["clip"]), entry)
    assert value == pytest.approx(case["video_results"], abs=1e-4)
    assert record["frame_results"] == pytest.approx(case["frame_results"], abs=1e-4)


def test_each_portable_score_is_higher_for_the_true_prompt_than_for_a_wrong_one():
    semantic = [m for m in select("vbench", "portable") if m.needs]
    reference.need(*(each.file for each in weights_of(semantic)))
    cat, apple, glider = (
        read_frames(reference.clip(f"nat_{name}.mp4"), 1)
        for name in ("cat_portrait", "apple_720p", "paragliding_480p")
    )
    both = np.concatenate([cat, apple[:, 120:600, 400:900]], axis=2)

    def pair(first, second, relation):
        return {"object": first, "object_b": second, "relation": relation}

    cases = {
        "true": [
            Edit(both, targets=pair("cat", "apple", "left")),
            Edit(apple, targets={"object": "apple", "color": "red"}),
            Edit(glider, prompt="a paraglider over mountains", targets={"action": "paragliding"}),
            Edit(glider, targets={"scene": "sky", "style": "a photograph"}),
        ],
        "wrong": [
            Edit(both, targets=pair("dog", "apple", "top")),
            Edit(apple, targets={"object": "apple", "color": "blue"}),
            Edit(glider, prompt="a cat on a sofa", targets={"action": "playing chess"}),
            Edit(glider, targets={"scene": "library", "style": "Van Gogh style"}),
        ],
    }
    summary = kinemetric.score(cases, [metric.name for metric in semantic]).summary
    values = summary.pivot(index="metric", columns="model", values="value")
    assert len(values) == 11
    assert (values["true"] > values["wrong"]).all(), values
