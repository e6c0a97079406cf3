import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import kinemetric
from kinemetric.judge.procedure import OfficialRubric
from kinemetric.networks import weights
from kinemetric.results.chronomagic_submission import SUBMISSION
from kinemetric.suites import lvbench
from kinemetric.suites.chronomagic import prompts, released
from support import chronomagic, edits, hub, reference
from support.judge import graded
from support.videos import carphone, write_video

OFFICIAL = "umt_fvd,umtscore,mtscore"


def read(path):
    return json.loads(Path(path).read_text())


@pytest.fixture
def evaluate(command, tiny, tmp_path, monkeypatch):
    reference.need(weights.BERT_VOCABULARY.file)
    monkeypatch.chdir(tmp_path)
    chronomagic.write_model(tmp_path / "runs/a_b")
    chronomagic.write_model(tmp_path / "runs/c", seed=20)

    def run(*more, models=("a_b", "c")):
        return command(
            "chronomagic", "evaluate", "--model_names", *models, "--input_folder", "runs", *more
        )

    return run


def test_upstreams_examples_merge_to_its_submission(command, tmp_path):
    examples = chronomagic.examples()
    places = ["--input_path", examples / "results/all", "--umt_path", examples / "UMT/results"]
    status, text = command("chronomagic", "merge", *places, "--output_path", tmp_path)
    assert status == 0
    ours = read(tmp_path / SUBMISSION)
    theirs = read(examples / "results" / SUBMISSION)["modelname1"]
    # Upstream writes two keys that its leaderboard does not read.
    renamed = {f"Average_{key.removeprefix('Average_')}": value for key, value in theirs.items()}
    assert ours["modelname1"] == pytest.approx(renamed, rel=1e-12)
    (example,) = read(examples / "LeaderBoard/file" / SUBMISSION).values()
    assert ours["test_close"].keys() == example.keys()
    assert ours["test_close"]["Average_UMTScore"] == pytest.approx(-1.9560547)
    assert "first version" in text


def test_evaluate_writes_upstreams_files_and_a_submission(evaluate):
    Path("runs/c/2/animal_04.mp4").rename("runs/c/2/notes.mp4")
    status, text = evaluate("--metrics", OFFICIAL, "--num_workers", 8, "--openai_api", "sk-secret")
    assert (status, "sk-secret" in text) == (0, False)
    for told in (text, Path("results/report.html").read_text()):
        assert "c: videos of the 150 prompts: 8; missing: 442" in told
    assert "The submission lacks" in text
    assert "does not compare with published" in text
    summary = kinemetric.load("results").summary.set_index(["model", "metric"])["value"]
    submission = read(f"results/{SUBMISSION}")
    assert list(submission) == ["a_b", "c"]
    assert submission["c"]["Average_UMT-FVD"] == summary["c", "chronomagic.umt_fvd"]
    assert submission["c"]["Average_CHScore"] == submission["c"]["Average_GPT4o-MTScore"] == -1

    # The unweighted mean of the parts, one of which has a video less.
    parts = [read(f"results/UMTScore/open/c_{part}/UMTScore.json") for part in "123"]
    assert list(parts[1]) == ["0", "1"]
    means = [sum(part.values()) / len(part) for part in parts]
    assert submission["c"]["Average_UMTScore"] == pytest.approx(sum(means) / 3)
    theirs = read(chronomagic.examples() / "results/all/modelname1_1_MTScore.json")
    ours = read("results/all/a_b_1_MTScore.json")
    assert (list(ours), list(ours["video_scores"][0])) == (
        list(theirs),
        list(theirs["video_scores"][0]),
    )

    coverage = pd.read_csv("results/coverage.csv").set_index(["model", "video"])["problem"]
    assert (coverage["c", "2/animal_04.mp4"], coverage["c", "2/notes.mp4"]) == (
        "missing",
        "not in the set",
    )
    categories = pd.read_csv("results/categories.csv").query(
        "model == 'a_b' and metric.str.endswith('umtscore')"
    )
    counts = {"biological": 3, "human_creation": 6, "3d_printing": 6, "animal": 3}
    assert dict(zip(categories["category"], categories["n"], strict=True)) == counts


def test_upstreams_mtscore_file_keeps_the_five_likeliest(evaluate):
    wanted = reference.expected("internvideo2", "chronomagic")
    frames = carphone()[:30].repeat(2, axis=1).repeat(3, axis=2)
    write_video(Path("runs/d/day2night_02.0.avi"), frames, codec="ffv1", pixels="bgr0")
    assert evaluate("--eval_type", "close", "--metrics", "mtscore", models=["d"])[0] == 0
    (found,) = read("results/all/d_1_MTScore.json")["video_scores"]
    for key in ("general_score", "metamorphic_score"):
        assert found[key] == pytest.approx(wanted[key], abs=wanted["atol"])


def test_stand_ins_are_named_in_files_and_never_submitted(evaluate, command):
    evaluate("--metrics", "mtscore")
    status, text = evaluate("--networks", "portable", "--reference", "runs/c", "--overwrite")
    assert (status, "takes no stand-ins" in text) == (0, True)
    assert [p.name for p in Path("results").rglob("[!.]*.json") if "~" not in p.name] == [
        "run.json"
    ]
    assert command("chronomagic", "merge")[0] == 2
    theirs = read(chronomagic.examples() / "results/all/modelname1_1_CHScore.json")
    ours = read("results/all/c_3_CHScore~dis.json")
    terms = [list(*content["all_scores"][0].values()) for content in (ours, theirs)]
    assert (list(ours), terms[0]) == (list(theirs), terms[1])
    summary = kinemetric.load("results").summary.set_index(["model", "metric"])["value"]
    merged = read("results/merge_CHScore~dis.json")["c"]["Average_CHScore~dis"]
    assert merged == pytest.approx(summary["c", "chronomagic.chscore_leaderboard~dis"])


def test_what_cannot_start_says_why(evaluate):
    assert "its layout is open" in evaluate("--eval_type", "close")[1]
    assert "typo is not a folder" in evaluate(models=["typo"])[1]
    assert "umt.pth is not a file" in evaluate("--model_pth_UMT", "umt.pth")[1]
    Path("results/all").mkdir(parents=True)
    Path("results/all/c_2_CHScore.json").write_text("{}")
    assert "would replace" in evaluate()[1]
    assert "c_2_CHScore.json is not a ChronoMagic" in evaluate("--metrics", "mtscore")[1]


def test_a_rerun_removes_only_our_own_files(evaluate):
    evaluate("--metrics", OFFICIAL)
    examples = chronomagic.examples() / "results/all"
    theirs = {"c_1_GPT4o-MTScore.json": "1_GPT4o-MTScore", "other_1_MTScore.json": "1_MTScore"}
    for name, example in theirs.items():
        shutil.copyfile(examples / f"modelname1_{example}.json", Path("results/all", name))
    assert evaluate("--metrics", "umtscore", "--overwrite")[0] == 0
    assert {path.name for path in Path("results/all").iterdir()} == set(theirs)
    submitted = read(f"results/{SUBMISSION}")
    assert list(submitted) == ["a_b", "c"]
    assert submitted["c"]["Average_MTScore"] == -1 < submitted["c"]["Average_GPT4o-MTScore"]


def test_merge_takes_only_this_folders_results_at_the_leaderboards_settings(evaluate, command):
    evaluate("--metrics", "umt_fvd", "--output_folder", "results/older")
    assert "No submission" in evaluate("--metrics", OFFICIAL, "--reference", "runs/c")[1]
    Path("results/all/c_2_MTScore.json").unlink()
    status, text = command("chronomagic", "merge")
    assert (status, "c's MTScore has only the parts 1 and 3" in text) == (0, True)
    assert read(f"results/{SUBMISSION}")["c"]["Average_UMT-FVD"] == -1


def test_exported_prompts_are_a_manifest_that_gives_evaluates_numbers(evaluate, command):
    evaluate("--metrics", OFFICIAL)
    assert command("prompts", "chronomagic", "--prompt-set", 150, "--out", "prompts.csv")[0] == 0
    assert len(pd.read_csv("prompts.csv")) == 450
    metrics = [f"chronomagic.{name}" for name in OFFICIAL.split(",")]
    direct = kinemetric.score(
        ["runs/a_b", "runs/c"], metrics, manifest="prompts.csv", reference=150
    )
    pd.testing.assert_frame_equal(direct.summary, kinemetric.load("results").summary)
    assert "exists" in command("prompts", "chronomagic", "--out", "prompts.csv")[1]


def test_the_larger_set_has_every_category(command):
    reference.need(prompts.PROMPT_FILES["1649"])
    table = pd.read_csv(io.StringIO(command("prompts", "chronomagic", "--eval-type", "close")[1]))
    assert (len(table), table["subcategory"].nunique()) == (1649, 75)
    assert table["category"].value_counts().tolist() == [577, 439, 318, 292, 23]
    assert "day2night_02.0.mp4" in set(table["video"])


def test_editing_prompts_describe_a_methods_folder(command, tmp_path):
    data, results = edits.package(tmp_path / "data"), edits.results(tmp_path / "results")
    command("prompts", "editing", "--data-root", data, "--out", tmp_path / "cases.jsonl")
    scores = kinemetric.score(results, "editing.psnr", manifest=tmp_path / "cases.jsonl").scores
    assert scores["status"].tolist() == ["ok", "ok", "ok", "undefined"]


SEGMENTS = [
    {"caption": "A dog sits.", "start": 0, "end": 2.5},
    {"caption": "It runs.", "start": 2.5, "end": 5},
]


@pytest.mark.parametrize(
    "content",
    [
        {
            "eval.json": [{"video": "clips/7.mp4", "segments": SEGMENTS}],
            "val.json": [{"video": "9", "captions": ["y"]}],
            "train.json": [{"video": "8", "captions": ["x"]}],
        },
        {
            "all.json": [
                {"id": n, "split": s, "captions": SEGMENTS} for n, s in [(7, "test"), (8, "train")]
            ]
        },
        {"data/test.json": [{"video_id": "7", **segment} for segment in SEGMENTS]},
    ],
    ids=["a file per split", "a field", "a row per segment"],
)
def test_lv_benchs_evaluation_split(content, command, tmp_path):
    for name, rows in content.items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_text(json.dumps(rows))
    text = command("prompts", "vde", "--data-root", tmp_path / "set")[1]
    ((video, prompt, segments),) = pd.read_csv(io.StringIO(text)).to_numpy()
    assert (video, prompt, json.loads(segments)) == ("7.mp4", "A dog sits. It runs.", SEGMENTS)


def test_unknown_lv_bench_fields_are_named_and_can_be_mapped(command, tmp_path):
    (path := tmp_path / "eval.csv").write_text("video,story\n7,A dog sits.")
    assert "It has: video, story" in command("prompts", "vde", "--data-root", path)[1]
    assert (
        "7.mp4,A dog"
        in command("prompts", "vde", "--data-root", path, "--field", "captions=story")[1]
    )


def test_no_lv_bench_video_is_fused_or_dropped(command, tmp_path):
    rows = [{"video": f"{folder}/a.mp4", "captions": [folder]} for folder in "xy"]
    for content, cause in [(rows, "all named a.mp4"), ([{"id": 1, "captions": []}], "no captions")]:
        path = edits.write_jsonl(tmp_path / "test.jsonl", content)
        assert cause in command("prompts", "vde", "--data-root", path)[1]


@pytest.mark.parametrize("what", ["captions", "videos"])
def test_only_what_is_needed_comes_from_the_hub(what, tmp_path):
    copy = chronomagic.released_copy(tmp_path / "copy")
    (copy / "eval.jsonl").write_text(json.dumps({"video": "7", "captions": ["a"]}))
    module, call, wanted = {
        "captions": (lvbench, "read_prompts(None, {})", "eval.jsonl"),
        "videos": (
            released,
            "released_videos('hub', '150', ['KeLing'], [])",
            "Results/Kling.tar.gz",
        ),
    }[what]
    with hub.serve(copy, module.REPOSITORY, "dataset") as (address, downloads):
        places = {
            "HF_ENDPOINT": address,
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "KINEMETRIC_MIRROR": "",
        }
        done = subprocess.run(
            [sys.executable, "-c", f"from {module.__name__} import *; print(len({call}))"],
            env=os.environ | places | {"NO_PROXY": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1"},
            capture_output=True,
            text=True,
        )
    assert (done.stdout, downloads) == ("1\n", [wanted]), done.stderr
    assert "Fetching" in done.stderr


def test_a_named_judge_adds_the_fifth_column_and_only_the_papers_is_submitted(
    evaluate, server, monkeypatch
):
    for model, grades in {"a_b": "133", "c": "222"}.items():
        for part, grade in zip("123", grades, strict=True):
            for name in chronomagic.IDS[: 3 if part == "1" else 1]:
                write_video(Path(f"runs/{model}/{part}/{name}.mp4"), graded(int(grade), int(part)))
    chosen = ["--metrics", "mtscore,gpt4o_mtscore"]
    assert "In all: 6 calls" in evaluate(*chosen, "--rubric", "portable", "--dry-run")[1]
    status, text = evaluate(*chosen, "--rubric", "portable", "--judge-model", "other")
    assert (status, server.received) == (0, 6)
    assert "gpt4o_mtscore~other" in text
    assert read("results/all/c_1_GPT4o-MTScore~custom.json")["Average Score"] == 2
    assert read(f"results/{SUBMISSION}")["c"]["Average_GPT4o-MTScore"] == -1

    monkeypatch.setattr(OfficialRubric, "read", lambda rubric: {"score": "A stand-in."})
    assert evaluate(*chosen, "--overwrite")[0] == 0
    assert read(f"results/{SUBMISSION}")["a_b"]["Average_GPT4o-MTScore"] == pytest.approx(7 / 3)
    assert read("results/merge_GPT4o-MTScore.json")["c"] == {"Average_GPT4o-MTScore": 2}
    entry = read("results/all/a_b_1_GPT4o-MTScore.json")["Formatted Data"]["animal_04"]
    assert (entry["Score"], entry["Brief Reasoning Statement"][:4]) == ("1", "seen")
    assert len(read("results/GPT4o-MTScores_temp/scores_temp/c_1_metamorphic.json")) == 3
    assert not list(Path("results").rglob("*~custom*"))
