import hashlib
from dataclasses import replace

import cv2
import numpy as np
import pytest

import kinemetric
from kinemetric import Edit
from kinemetric.errors import UnavailableError
from kinemetric.inputs.collect import collect
from kinemetric.inputs.groups import grouped
from kinemetric.judge.procedure import SCORE
from kinemetric.suites.metric import Case, Options
from kinemetric.suites.registry import METRICS
from kinemetric.suites.videobench import procedures
from support import chronomagic
from support.judge import by_schema, graded, in_plain_text

JUDGED = [name for name, metric in METRICS.items() if metric.procedure]
GRADES = {"alpha": 3, "bravo": 1, "charlie": 2}


def score(metrics, names=GRADES, prompts=2, **settings):
    videos = {
        name: [Edit(graded(grade, n), prompt=f"prompt {n}") for n in range(prompts)]
        for name, grade in zip(names, GRADES.values(), strict=False)
    }
    return kinemetric.score(videos, metrics, fps=8, networks="portable", **settings)


@pytest.mark.parametrize("answer", [by_schema, in_plain_text])
def test_every_judged_metric_gives_each_model_its_own_grade(server, answer, tmp_path):
    server.answer = answer
    result = score(JUDGED, out=tmp_path / "out")
    assert len(result.scores) == 10 * 3 * 2
    assert (result.scores["value"] == result.scores["model"].map(GRADES)).all()
    assert server.received == 6 * 2 + 2 * 2 + 6 * 5 * 5 + 6
    assert not any(name in str(each.body) for each in server.requests for name in GRADES)
    assert max(max(image.shape) for each in server.requests for image in each.images) <= 512
    report = (tmp_path / "out/report.html").read_text()
    assert ("&lt;script&gt;" if answer is by_schema else "2 things move") in report
    assert "<script>" not in report
    assert kinemetric.load(tmp_path / "out").judgements.equals(result.judgements)


def test_the_chain_passes_on_what_the_paper_does(server):
    server.answer = in_plain_text
    score("videobench.scene_consistency", ["alpha"], 1)
    describe, first, second, again, final = server.requests
    assert [len(each.images) for each in server.requests] == [5, 0, 0, 5, 5]
    assert [each.body["model"] for each in (first, second)] == ["gpt-4o-mini"] * 2
    assert ["prompt 0" in each.text for each in server.requests] == [False] + [True] * 4
    assert [each.text.count("why?") for each in (first, second, again)] == [0, 1, 2]
    assert all(word in final.text for word in ("first ", "second "))
    assert "second " + str(sum(int(i.sum()) for i in describe.images)) in final.text
    assert "an answer" not in final.text


def test_static_shows_one_frame_of_each_other_model_and_no_prompt(server):
    result = score("videobench.imaging_quality")
    assert {len(each.images) for each in server.requests} == {2 + 5}
    assert not any("prompt 0" in each.text for each in server.requests)
    assert "compared:alpha+bravo+charlie|seed:0|text:" in result.summary["signature"][0]


def test_the_order_of_models_follows_the_seed_and_not_their_names(server):
    def orders():
        requests = sorted(server.requests[-8:], key=lambda each: each.text)
        return [tuple(each.grades().values()) for each in requests]

    score("videobench.motion_effects", prompts=8)
    first = orders()
    assert len(set(first)) > 2
    score("videobench.motion_effects", "zyx", prompts=8)
    assert server.received == 8
    score("videobench.motion_effects", prompts=8, seed=1)
    assert orders() != first


def test_an_unreadable_video_leaves_its_group_to_be_judged_with_a_note(server, tmp_path):
    (tmp_path / "0.mp4").write_text("no video")
    videos = {"a": Edit(graded(2), prompt="p"), "b": Edit(tmp_path / "0.mp4", prompt="p")}
    scores = kinemetric.score(
        videos, "videobench.motion_effects", fps=8, networks="portable"
    ).scores
    assert list(scores["status"]) == ["ok", "failed"]
    assert "no video of b" in scores["reason"][0]


def test_groups_pair_equal_names_first_and_the_rest_in_order():
    names = {"a": ["0", "1", "2"], "b": ["0", "2"], "c": ["x9", "x10"]}
    videos = {m: [Edit(graded(1), prompt="p", name=n) for n in own] for m, own in names.items()}
    groups = {}
    for task in grouped(collect(videos)):
        groups.setdefault(task.group, []).append(task.model + task.video)
    assert sorted(groups.values()) == [["a0", "b0", "cx9"], ["a1"], ["a2", "b2", "cx10"]]


@pytest.mark.parametrize(
    ("count", "fps", "frames", "strips"),
    [(16, 8, 5, 2), (49, 8, 13, 6), (81, 16, 11, 5), (120, 24, 11, 5), (153, 30, 12, 6)],
)
def test_as_many_frames_and_strips_are_taken_as_upstream_takes(count, fps, frames, strips):
    taken = procedures.sampled_frames(count, fps)
    assert (len(taken), taken[0], taken[-1]) == (frames, 1, count - 1)
    plan = procedures.strips_plan(Case(count, 64, 64, fps), Options())
    assert len(plan.requests[0].windows) == strips


def test_slow_short_and_untimed_videos_get_frames_or_a_reason():
    assert procedures.sampled_frames(4, 1) == [1, 2, 3]
    assert procedures.strips_plan(Case(8, 64, 64, 4), Options()).requests[0].windows
    assert "too short" in procedures.strips_plan(Case(7, 64, 64, 8), Options()).finish().reason
    assert "--fps" in procedures.frames_plan(1, Case(7, 64, 64, None), Options()).finish().reason


@pytest.mark.parametrize("name", ["3d_printing_08", "animal_04"])
def test_the_judge_is_sent_chronomagics_example_frames(server, name):
    root = chronomagic.examples()
    video = root / f"toy_video/test_open/1/{name}.mp4"
    kinemetric.score(video, "chronomagic.gpt4o_mtscore", networks="portable")
    (request,) = server.requests
    folder = root / "results/GPT4o-MTScores_temp/video_frames_folder_temp/modelname1/1"
    assert len(request.images) == len(list(folder.glob(f"{name}_*"))) == 8
    for label, image in zip(request.parts[1::2], request.images, strict=True):
        theirs = cv2.imread(str(folder / label.replace("video", name)), cv2.IMREAD_COLOR_RGB)
        np.testing.assert_array_equal(image, theirs)


def test_an_official_rubric_is_verified_and_never_run(tmp_path, monkeypatch):
    monkeypatch.setenv("KINEMETRIC_MIRROR", str(tmp_path))
    rubric = METRICS["videobench.imaging_quality"].procedure.official
    source = b"raise SystemExit\nPrompt4ImagingQuality = '''A stand-in.'''"
    rubric.file.destination.parent.mkdir(parents=True)
    rubric.file.destination.write_bytes(source)
    with pytest.raises(UnavailableError, match="SHA-256"):
        rubric.read()
    matching = replace(rubric.file, sha256=hashlib.sha256(source).hexdigest())
    assert replace(rubric, file=matching).read() == {SCORE: "A stand-in."}


def test_an_official_rubric_that_is_out_of_reach_is_not_swapped(server, tmp_path, monkeypatch):
    monkeypatch.setenv("KINEMETRIC_MIRROR", str(tmp_path))
    with pytest.raises(UnavailableError, match="--rubric portable"):
        kinemetric.score(graded(1), "videobench.imaging_quality", fps=8)
    assert not server.received


@pytest.mark.parametrize("name", JUDGED)
def test_the_authors_rubrics_have_every_step(name):
    procedure = METRICS[name].procedure
    try:
        texts = procedure.official.read()
    except UnavailableError as error:
        # A mirror of the authors' data need not hold their source.
        pytest.skip(f"needs {error.needs}")
    assert texts.keys() == procedure.portable.read().keys()
    assert all(len(text) > 1000 for text in texts.values())
