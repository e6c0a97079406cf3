import json
from pathlib import Path

import pandas as pd
import pytest

from kinemetric.suites.videobench import prompts as suite
from support.judge import KEY, graded
from support.reference import need
from support.videos import write_video

GRADES = {"alpha": 3, "bravo": 2}


@pytest.fixture
def videobench(command, tmp_path, monkeypatch):
    need(suite.PROMPT_FILE)
    monkeypatch.chdir(tmp_path)
    return lambda *more: command("videobench", "--output-dir", "out", "--rubric=portable", *more)


@pytest.fixture
def videos(videobench, tmp_path):
    """The first prompt of each folder, with two of its three samples."""
    for seed, (folder, prompts) in enumerate(suite.suite_prompts().items()):
        folder = folder.replace("video-text consistency", "Overall_Consistency")
        for model, grade in GRADES.items():
            for sample in range(2):
                path = tmp_path / "v" / folder / model / f"{prompts[0]}_{sample}.mp4"
                write_video(path, graded(grade, 2 * seed + sample))
    return "--videos-path", "v"


def card(folder="out"):
    return json.loads(Path(folder, "scorecard.json").read_text())


def rows(name, folder="out"):
    return pd.read_json(f"{folder}/{name}.jsonl", lines=True, dtype=False)


def test_all_nine_dimensions_are_scored_per_generator_and_import_again(
    videobench, videos, server, command, tmp_path
):
    status, text = videobench(*videos, "--dry-run")
    assert (status, server.received) == (0, 0)
    assert "In all: 112 calls" in text
    assert not (tmp_path / "out").exists()
    status, text = videobench(*videos, "--gpt4o-api-key", KEY)
    assert (status, server.received) == (0, 112)
    assert "alpha: missing: 1247" in text
    table = rows("raw_metric_table").set_index(["model_name", "metric_id"])
    assert len(table) == 20
    assert set(table.loc["bravo", "raw_score"][:9]) == {2}
    assert set(table.loc["bravo", "sample_count"][:9]) == {2}
    assert table["raw_score"]["alpha", "videobench_average"] == pytest.approx((5 * 0.5 + 4) / 9)
    assert len(rows("per_sample_scores")) == 36
    assert (card()["run"]["status"], card()["metrics"]["leaderboard"]) == ("normalized", {})
    history = json.loads(next(tmp_path.glob("out/upstream/color/*history*")).read_text())
    assert len(history["0"]["alpha"]["qa_history"]) == 3
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in content for content in (*written, text.encode()))

    assert command("videobench", "--official-results-path", "out", "--output-dir", "again")[0] == 0
    assert rows("raw_metric_table", "again").equals(rows("raw_metric_table"))
    assert (videobench(*videos)[0], server.received) == (0, 112)


def test_named_models_alone_are_scored_and_the_others_are_still_shown(videobench, videos, server):
    chosen = ["--dimension", "Imaging Quality", "motion-effects", "color", "--models", "bravo"]
    status, text = videobench(*videos, *chosen, "--json")
    assert (status, json.JSONDecoder().raw_decode(text)[0]["ok"]) == (0, True)
    assert sorted(len(each.images) for each in server.requests) == [0] * 4 + [5] * 6 + [
        6,
        6,
        10,
        10,
    ]
    assert set(rows("per_sample_scores")["model_name"]) == {"bravo"}
    assert card()["metrics"]["leaderboard"]["color_consistency"] == 2
    assert card()["metrics"]["per_metric"]["videobench_average"]["dimension_count"] == 3


def test_without_a_key_the_scorecard_is_blocked_unless_one_was_paid_for(
    videobench, videos, server, monkeypatch
):
    for key, status, state in [("", 2, "blocked"), (KEY, 0, "normalized"), ("", 2, "normalized")]:
        monkeypatch.setenv("OPENAI_API_KEY", key)
        assert videobench(*videos, "--dimension", "imaging_quality")[0] == status
        assert card()["run"]["status"] == state
        assert bool(card()["validation"]["blocked_reasons"]) == (state == "blocked")


def test_custom_nonstatic_sends_strips_and_takes_prompts_from_file_names(
    videobench, server, tmp_path
):
    for name in ("a dog runs-0", "a dog runs_1", "route 66"):
        write_video(tmp_path / f"v/action/mine/{name}.mp4", graded(2, len(name) + ord(name[-1])))
    chosen = ["--videos_path", "v", "--mode", "custom_nonstatic", "--dimension", "motion_effects"]
    assert "In all: 18 calls" in videobench(*chosen, "action", "--dry-run")[1]
    assert videobench(*chosen)[0] == 0
    assert list(rows("per_sample_scores")["prompt"]) == ["a dog runs"] * 2 + ["route 66"]
    assert [image.shape for image in server.requests[0].images] == [(48, 512, 3)] * 2
    (tmp_path / "p.json").write_text('\ufeff{"0": "route 66", "1": "a cat"}')
    status, text = videobench(*chosen, "--prompt-file", "p.json", "--overwrite")
    assert (status, server.received) == (0, 3)
    assert all(part in text for part in ("missing: 1", "not in the set: 2"))


def test_custom_static_borrows_examples_from_the_most_similar_prompt(
    videobench, videos, server, tmp_path
):
    for model in ("mine", "yours"):
        name = f"v/Overall_Consistency/{model}/Close up of plums, take 2.mp4"
        write_video(tmp_path / name, graded(1, len(model)))
    chosen = ["--mode", "custom_static", "--dimension", "aesthetic_quality", "--prompt", "of plums"]
    assert "needs --models" in videobench(*videos, *chosen)[1]
    assert videobench(*videos, *chosen, "--models", "mine", "yours")[0] == 0
    for request in server.requests:
        assert sorted(int(image.mean() // 86) for image in request.images) == [0] * 5 + [1, 2]
    assert list(rows("per_sample_scores")["raw_score"]) == [1, 1]


def test_an_import_counts_failures_and_drops_scores_off_the_scale(videobench, tmp_path):
    groups = {
        "0": {"prompt_en": "p", "a": 3, "b": 720},
        "1": {"prompt_en": "q", "a": "Error", "b": 2},
        "2": "Error: timeout",
    }
    files = {
        "scene/results_color": {"average_scores": {"a": 3, "b": 361}, "scores": groups},
        "results_color": {"average_scores": {"a": 1.5}},
    }
    for name, content in files.items():
        (path := tmp_path / f"in/{name}_score_results.json").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(json.dumps(content))
    assert videobench("--official-results-path", "in")[0] == 1
    scores = {model: own["leaderboard"] for model, own in card()["metrics"]["per_model"].items()}
    assert scores == {
        "a": {"color_consistency": 1.5, "scene_consistency": 3, "videobench_average": 0.625},
        "b": {"scene_consistency": 2, "videobench_average": 0.5},
    }
    assert card()["generation"] == {"successful": 2, "failed": 4}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"Color": {"average_scores": {"a": 2}}}, 0),
        ({"dimension": "color", "scores": {"0": {"prompt": "p", "a": "2"}}}, 0),
        ({"scores": {"0": {"a": 2}}}, "which dimension"),
        ({"color": {"scores": [2]}}, "must be objects"),
        ([], "must hold a JSON object"),
    ],
)
def test_one_file_is_imported_or_its_fault_is_named(videobench, tmp_path, content, expected):
    (tmp_path / "x.json").write_text(json.dumps(content))
    status, text = videobench("--official-results-path", "x.json")
    if expected:
        assert (status, expected in text, "x.json" in text) == (2, True, True)
    else:
        assert (status, card()["metrics"]["leaderboard"]["color_consistency"]) == (0, 2)


def test_anothers_scorecard_is_not_replaced(videobench, videos, server, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/scorecard.json").write_text("{}")
    assert (videobench(*videos)[0], card(), server.received) == (2, {}, 0)


def test_the_prompts_are_exported_with_each_videos_name(videobench, command):
    assert command("prompts", "videobench", "--out", "p.csv")[0] == 0
    table = pd.read_csv("p.csv")
    assert (len(table), table["prompt"].nunique(), table["folder"].nunique()) == (1257, 419, 5)
