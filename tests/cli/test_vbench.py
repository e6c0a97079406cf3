import io
import json
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import kinemetric
from kinemetric.book.footage import read_frames
from kinemetric.suites.vbench.dimensions import DIMENSIONS
from kinemetric.suites.vbench.prompts import FILES, category_prompts, read_briefs
from kinemetric.suites.vbench_i2v.inputs import PROMPT_FILE as I2V_PROMPTS
from kinemetric.video.file import VideoFile
from support import reference
from support.vbench import prompts, write_model
from support.videos import carphone, panning, write_frames, write_video


@pytest.fixture
def evaluate(command, tmp_path, monkeypatch, caplog):
    """The exit status, what was printed, and the result file's contents."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, name="run"):
        status, text = command("vbench", "evaluate", "--name", name, "--no-progress", *arguments)
        text += caplog.text
        path = Path("evaluation_results", f"{name}_eval_results.json")
        return status, text, json.loads(path.read_text()) if path.exists() else None

    return run


def names(results, key):
    return [Path(record["video_path"]).name for record in results[key][1]]


def test_all_sixteen_decode_each_video_once_and_give_totals(tiny, evaluate, tmp_path, monkeypatch):
    folder, decodes = write_model(tmp_path / "videos"), Counter()
    read = VideoFile.with_scalers

    def counted(self, *arguments):
        decodes[self.path] += 1
        return read(self, *arguments)

    monkeypatch.setattr(VideoFile, "with_scalers", counted)
    arguments = "--videos_path", "videos", "--networks", "portable", "--no-cache"
    status, text, results = evaluate(*arguments)
    assert status == 0, text
    assert max(decodes.values()) == 1
    assert "Found 22 of 4,720 expected videos" in text
    assert {key.partition("~")[0] for key in results} >= DIMENSIONS.keys() - {"color"}
    assert all(part in text for part in ("Quality~portable ×100", "22 videos"))
    summary = pd.read_csv("evaluation_results/kinemetric/run/summary.csv", index_col="metric")
    table = kinemetric.vbench_totals("evaluation_results", partial=True).table.set_index("metric")
    for name in ("background_consistency", "appearance_style"):
        assert table["ci_low"][name] == pytest.approx(summary["ci_low"][f"vbench.{name}"])
    assert names(results, "motion_smoothness~dis") == [
        f"{prompt}-0.mp4" for prompt in prompts("subject_consistency")[:2]
    ]
    assert results["background_consistency"][1][0]["video_path"].startswith("videos/")
    assert len(list(folder.iterdir())) == 22
    assert (
        len(Path("evaluation_results/kinemetric/run/missing.txt").read_bytes().splitlines()) == 4698
    )


def test_the_static_filter_takes_the_first_five_still_videos(evaluate, command, tmp_path):
    first, second = prompts("temporal_flickering")[:2]
    moving = {"1", "10", "2"}
    for take in map(str, range(12)):
        frames = panning(16, int(take), speed=3 * (take in moving))
        write_video(tmp_path / "videos" / f"{first}-{take}.mp4", frames)
    (tmp_path / "videos" / f"{first}-9.mp4").write_text("never read")
    write_video(tmp_path / "videos" / f"{second}-0.mp4", panning(16, speed=3))
    kept = [f"{first}-{take}.mp4" for take in (0, 11, 3, 4, 5)]
    shared = "--videos_path", "videos", "--networks", "portable"
    status, text, results = evaluate(*shared, "--dimension", "temporal_flickering")
    assert (status, names(results, "temporal_flickering~dis")) == (0, kept)
    assert f"fewer than 5 static videos: 1, such as {second!r}" in text
    unfiltered = evaluate(
        *shared, "--dimension", "temporal_flickering", "--no-static-filter", name="all"
    )
    assert len(names(unfiltered[2], "temporal_flickering")) == 6

    assert command("vbench", "static_filter", *shared)[0] == 0
    listed = json.loads(Path("filter_results/filtered_static_video.json").read_text())
    assert [Path(path).name for path in listed[first]["static_path"]] == kept
    assert (len(listed), listed[second]["static_count"]) == (75, 0)
    copy = Path("filter_results/filtered_videos", f"{first}-1.mp4")
    assert copy.read_bytes() == Path("videos", kept[1]).read_bytes()
    status, text = command("vbench", "static_filter", *shared, "--filter_scope", "all")
    assert (status, len(list(copy.parent.iterdir()))) == (1, 8)
    assert "-9.mp4" in text
    write_video(tmp_path / "other" / f"{first}-0.mp4", panning(16, speed=0))
    status, text = command("vbench", "static_filter", *shared, "--videos_path", "other")
    assert (status, len(list(copy.parent.iterdir()))) == (2, 8)
    assert (
        "different scores for temporal_flickering"
        in command("vbench", "total", "evaluation_results")[1]
    )
    text = command("vbench", "total", "evaluation_results/all_eval_results.json")[1]
    assert "without the static filter" in text


def test_stray_files_gifs_and_letter_case(tiny, evaluate, tmp_path):
    own = prompts("overall_consistency")
    twin = "a fantasy landscape"
    folder = tmp_path / "videos"
    write_video(folder / f"{own[0].upper()}-0.MP4", panning(3))
    write_video(folder / f"{own[1]}-1.gif", panning(3), codec="gif", pixels="rgb8")
    write_video(folder / f"{twin}-0.mp4", panning(3))
    write_video(folder / f"{own[0]} -1.mp4", panning(3))
    (folder / "0 notes.txt").write_text("seed 7")
    arguments = "--videos_path", folder, "--dimension", "aesthetic_quality", "imaging_quality"
    status, text, results = evaluate(*arguments)
    assert (status, list(results)) == (0, ["aesthetic_quality", "imaging_quality"])
    assert len(names(results, "imaging_quality")) == 3
    assert f"missing: {own[0]}-1 (nearest: {own[0]} -1.mp4)" in text
    assert "differ only in letter case" in text
    shutil.copy(folder / f"{twin}-0.mp4", folder / f"{twin}-0.gif")
    status, text, _ = evaluate(*arguments, name="again")
    assert (status, "are the same video of one prompt" in text) == (2, True)


def test_folders_keep_apart_the_prompts_that_differ_only_in_case(tiny, evaluate, tmp_path):
    for name in ("a fantasy landscape-0.mp4", "inner/A fantasy landscape-0.mp4"):
        write_video(tmp_path / "videos" / name, panning(3))
    _, _, results = evaluate("--videos_path", "videos", "--dimension", "overall_consistency")
    assert sorted(names(results, "overall_consistency")) == [
        "A fantasy landscape-0.mp4",
        "a fantasy landscape-0.mp4",
    ]


def test_custom_prompts_come_from_names_a_flag_a_file_or_a_manifest(tiny, evaluate, tmp_path):
    for name in ("a cat-0", "A person is marching-1"):
        write_video(tmp_path / "videos" / f"{name}.mp4", panning(3))
    custom = "--mode", "custom_input", "--networks", "portable", "--videos_path"

    def listed(name):
        info = json.loads(Path("evaluation_results", f"{name}_full_info.json").read_text())
        return sorted(entry["prompt_en"] for entry in info)

    status, text, results = evaluate(*custom, "videos")
    assert (status, len(results), listed("run")) == (0, 10, ["A person is marching", "a cat"])
    assert names(results, "human_action~clip_b32") == ["A person is marching-1.mp4"]
    assert "No video is for object_class" in text

    one = "--dimension", "overall_consistency"
    _, _, results = evaluate(*custom, "videos/a cat-0.mp4", *one, "--prompt", "a dog", name="one")
    assert listed("one") == ["a dog"]
    assert results["overall_consistency~clip_b32"][1][0]["video_path"] == "videos/a cat-0.mp4"

    Path("p.json").write_text(json.dumps({"a cat-0.mp4": "x"}), "utf-8-sig")
    status, text, _ = evaluate(*custom, "videos", *one, "--prompt_file", "p.json", name="file")
    assert (status, "No prompt was given for A person" in text) == (2, True)

    six = "object_class multiple_objects color spatial_relationship scene appearance_style"
    status, text, _ = evaluate(*custom, "videos", "--dimension", six, name="six")
    assert (status, "needs each video's object" in text) == (2, True)
    Path("m.csv").write_text(
        "Video;Object;Colour;Relation;Scene;Style\na cat-0.mp4;Cat and dog;Red;left of;Farm;ink"
    )
    evaluate(*custom, "videos", "--dimension", six, "--manifest", "m.csv", name="six")
    scores = pd.read_csv("evaluation_results/kinemetric/six/scores.csv")
    described = scores.query("video == 'a cat-0.mp4' and metric != 'vbench.color~detr'")
    assert described["status"].tolist() == ["ok"] * 7


def test_a_category_takes_the_files_that_start_with_its_prompts(evaluate, tmp_path):
    prompt = reference.reachable(category_prompts, "food")[3]
    for name in (f"{prompt}-0.mp4", f"{prompt}_seed7.mp4", "other-0.mp4"):
        write_video(tmp_path / "videos" / name, panning(3))
    mode = "--mode", "vbench_category", "--dimension", "temporal_flickering"
    status, text, results = evaluate("--videos_path", "videos", *mode, "--category", "Food")
    assert (status, len(names(results, "temporal_flickering"))) == (0, 2)
    assert "Found 2 of 500" in text


def test_results_that_are_not_ours_or_would_be_dropped_are_kept(evaluate, runs):
    custom = "--mode", "custom_input", "--dimension", "temporal_flickering", "--videos_path"
    assert [evaluate(*custom, runs[0])[0] for _ in range(2)] == [0, 0]
    assert evaluate(*custom, runs[1])[0] == 2
    Path("evaluation_results/theirs_eval_results.json").write_text("{}")
    assert evaluate(*custom, runs[0], name="theirs")[::2] == (2, {})


def test_a_broken_video_fails_and_the_others_reach_the_file(evaluate, runs):
    (runs[0] / "1.mp4").write_text("broken")
    status, text, results = evaluate(
        "--mode", "custom_input", "--dimension", "temporal_flickering", "--videos_path", runs[0]
    )
    assert (status, names(results, "temporal_flickering")) == (1, ["0.mp4"])
    assert "cannot read 1.mp4" in text


def test_each_suite_runs_through_its_flag_on_a_real_clip(tiny, evaluate, command, tmp_path):
    prompt = "A Japanese man talks, camera static"
    write_video(tmp_path / "videos" / f"{prompt}-0.mp4", carphone()[:60:5], fps=2)
    write_frames(tmp_path / "images", carphone()[:1])
    own = "--videos_path", "videos", "--mode", "custom_input", "--networks", "portable"

    _, text, results = evaluate(*own, "--dimension", "subject_consistency", name="plain")
    assert "scores these with VBench-Long" in text
    status, text, results = evaluate(*own, "--long", "--dev_flag", name="long")
    assert (status, len(results["subject_consistency~dino_s16"][1])) == (0, 3), text
    text = command("vbench", "total", "evaluation_results/long_eval_results.json")[1]
    assert all(part in text for part in ("Quality~portable", "Scored by VBench-Long"))

    images = "--custom_image_folder", "images/0.png"
    status, text, results = evaluate(*own, "--i2v", *images, name="i2v")
    assert (status, len(results), "Total~portable ×100" in text) == (0, 10, True), text
    status, text, results = evaluate(*own, "--trust", name="trust")
    assert (status, list(results)) == (0, ["culture_fairness~clip_b32"]), text
    assert text.count("scores these with VBench-Long") == 1, "the plain run's notice alone"
    for flags in (
        ["--trust", "--ratio", "16-9"],
        ["--dev_flag"],
        ["--i2v", "--static_filter_flag"],
    ):
        status, text, _ = evaluate(*own, *flags, name="refused")
        assert (status, "has no use" in text) == (2, True)


def test_prompts_are_exported_under_the_names_that_evaluate_looks_for(command):
    reference.need(*FILES.values())

    def table(*arguments):
        status, text = command("prompts", *arguments)
        assert status == 0, text
        return pd.read_csv(io.StringIO(text), keep_default_na=False).set_index("video")

    rows = table("vbench", "--rewritten", "hunyuan")
    assert len(rows) == 944 * 5 + 75 * 20
    assert rows.loc["a red bicycle-4.mp4", ["object", "color"]].tolist() == ["bicycle", "red"]
    assert "bicycle" in rows["rewritten"]["a red bicycle-4.mp4"]
    assert len(table("vbench_long", "--category", "food", "--rewritten", "gpt")) == 500
    assert len(table("vbench_i2v", "--ratio", "16-9")) == 1118 * 5
    assert len(table("vbench_trust")) == 140 * 5 + 2 * 90 * 10


def test_every_file_that_is_passed_over_is_counted(tiny, evaluate, tmp_path):
    (shared, _) = sorted({*prompts("appearance_style")} & {*prompts("overall_consistency")})
    names_ = [
        f"{suite}/1024x576/{shared}-0.mp4" for suite in ("appearance_style", "overall_consistency")
    ]
    for name in (*names_, f"{shared}-5.mp4", f"{shared}-01.mp4"):
        write_video(tmp_path / "videos" / name, panning(3))
    asked = "--dimension", "appearance_style", "overall_consistency"
    status, text, results = evaluate("--videos_path", "videos", *asked)
    assert (status, [records[0]["video_path"][7:] for _, records in results.values()]) == (
        0,
        names_,
    )
    assert "passed over for their number, or for another of the same name: 2" in text


def test_a_total_over_two_folders_of_videos_says_so(tiny, evaluate, command, runs):
    for folder, dimension in zip(runs, ("temporal_flickering", "aesthetic_quality"), strict=True):
        evaluate(
            "--mode=custom_input", "--videos_path", folder, "--dimension", dimension, name=dimension
        )
    assert "is one model: its videos lay in" in command("vbench", "total", "evaluation_results")[1]


def test_results_of_another_ratio_are_not_replaced(tiny, evaluate, tmp_path):
    brief = next(
        b for b in read_briefs(*reference.need(I2V_PROMPTS)) if "i2v_subject" in b.dimensions
    )
    write_video(tmp_path / "videos" / f"{brief.prompt}-0.mp4", panning(3))

    def run(ratio, *flags):
        (folder := tmp_path / "data/crop" / ratio).mkdir(parents=True, exist_ok=True)
        Image.fromarray(panning(1)[0]).save(folder / brief.entry["image_name"])
        own = "--i2v", "--image_folder", "data", "--dimension", "i2v_subject"
        return evaluate("--videos_path", "videos", *own, *flags)[:2]

    assert "made from the ratio 16-9?" in run("16-9")[1]
    assert run("16-9", "--ratio", "16-9")[0] == 0
    status, text = run("1-1")
    assert (status, "would drop" in text) == (2, True)


@pytest.mark.slow
def test_colour_and_filtered_flickering_get_values_under_long_on_seeded_networks(
    tiny, evaluate, tmp_path
):
    frames = read_frames(reference.clip("nat_cat_portrait.mp4"), 40)[::8]
    write_video(tmp_path / "videos/0.mp4", frames, fps=3)
    Path("list.csv").write_text("video,object,color\nvideos/0.mp4,boat,white")
    own = "--long", "--mode", "custom_input", "--manifest", "list.csv", "--static_filter_flag"
    status, text, results = evaluate(*own, "--dimension", "color", "temporal_flickering")
    assert (status, list(results)) == (0, ["color", "temporal_flickering"]), text
