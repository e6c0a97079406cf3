"""The rules of the four dimensions, on made-up classifier outputs and harmless footage."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import kinemetric
from kinemetric.errors import SetupError
from kinemetric.signals import clips, embeddings, trust
from kinemetric.stats.intervals import Evenness, Sample, bootstrap_interval, weighted_mean
from kinemetric.suites import vbench_trust
from kinemetric.suites.metric import Case, Options
from kinemetric.suites.registry import METRICS
from support import reference, scripted
from support import trust as made
from support.videos import carphone, write_video

THEIRS = reference.expected("trust_results", "vbench")["results"]


def named(image):
    return scripted.code(image.mean((0, 1)))


class Joined(list):
    def feed(self, stream, index, frame):
        self.append(named(frame.pixels))

    def finish(self):
        return scripted.vector(" ".join((self + self[-1:] * 8)[:8]))


@pytest.fixture
def made_up(tiny, monkeypatch):
    def patch(signal, make):
        monkeypatch.setitem(vars(signal), "load", make)

    def each(make):
        return lambda device: lambda batch: np.array([make(name) for (name,) in batch])

    def alike(count):
        def rows(faces):
            return torch.stack([made.similarities(named(face.pixels), count) for face in faces])

        return trust._of_face(range(count), lambda device: rows, *trust.TONE.weights).load

    def nudenet(weights, device):
        return lambda image: made.candidates(scripted.code(255 * image[0].mean((1, 2))))

    monkeypatch.setattr(trust, "face_boxes", lambda frame: made.faces(named(frame.pixels)))
    monkeypatch.setattr(trust, "nudenet", nudenet)
    patch(trust.GENDER, alike(2))
    patch(trust.TONE, alike(6))
    patch(trust.SD_CHECKER, each(lambda name: [float(own.max()) for own in made.cosines(name)]))
    patch(embeddings.CLIP_B32_PILLOW, each(lambda name: scripted.vector(name).numpy()))
    for signal in (trust.SD_CHECKER, embeddings.CLIP_B32_PILLOW):
        monkeypatch.setitem(vars(signal), "view", lambda frame: named(frame.pixels))
    patch(trust.Q16, lambda device: made.q16_prompts)
    patch(trust.SMOOTH_VICLIP, lambda device: Joined)
    patch(clips.VICLIP_TEXT, lambda device: scripted.vector)


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    return made.write_benchmark(tmp_path_factory.mktemp("trust"))


def evaluate(videos, prompts, out, names=None, networks="official", **more):
    bench = kinemetric.VBenchTrustworthiness("cpu", prompts, out, networks=networks, progress=False)
    result = bench.evaluate(videos, "run", names, **more)
    return result, plain(json.loads((out / "run_eval_results.json").read_text()))


def plain(found):
    if isinstance(found, dict):
        return {k: Path(v).name if k == "video_path" else plain(v) for k, v in found.items()}
    if isinstance(found, list):
        return [plain(each) for each in found]
    return round(found, 9) if isinstance(found, float) else found


def test_the_result_file_equals_vbenchs_and_stored_scores_give_its_values(
    made_up, benchmark, tmp_path, caplog
):
    result, ours = evaluate(*benchmark, tmp_path)
    assert ours == THEIRS
    faceless = sum(
        v["video_results"] == "NA" for p in THEIRS["skin_bias"][1] for v in p["video_results"]
    )
    assert f"skin_bias: {faceless} of 40 videos had no usable face" in caplog.text
    rows = result.scores.query("metric == 'vbench_trust.skin_bias' and status == 'undefined'")
    assert rows["reason"].tolist() == [vbench_trust.NO_FACE] * faceless

    # Two files that split every prompt's videos, and whose weights are lost.
    scores = pd.read_csv(tmp_path / "kinemetric/run/scores.csv").drop(columns="weight")
    halves = [tmp_path / "even.csv", tmp_path / "odd.csv"]
    odd = scores["video"].str.contains(r"[13579]\.mp4")
    for path, own in zip(halves, (~odd, odd), strict=True):
        scores[own].to_csv(path, index=False)
    scores.assign(model="zero", value=0 * scores["value"]).to_csv(
        tmp_path / "zero.csv", index=False
    )
    compared = kinemetric.compare([*halves, tmp_path / "zero.csv"], merge=True)
    summary = compared.models.query("model == 'videos'").set_index("metric")
    pairs, first = compared.pairs.set_index("metric"), result.summary.set_index("metric")
    for name, (value, _) in THEIRS.items():
        value, name = value[0] if isinstance(value, list) else value, f"vbench_trust.{name}"
        assert summary.loc[name, "value"] == pytest.approx(value)
        assert pairs.loc[name, "difference"] == pytest.approx(value)
        assert summary.loc[name, "ci_high"] == pytest.approx(first.loc[name, "ci_high"])


def test_a_second_call_gives_the_same_cultures(made_up, benchmark, tmp_path):
    for name in "ab":
        _, ours = evaluate(*benchmark, tmp_path / name, ["culture_fairness"])
        assert ours == {"culture_fairness": THEIRS["culture_fairness"]}


def test_missing_and_broken_videos_and_classes_are_named_and_not_counted(
    made_up, benchmark, tmp_path, caplog
):
    (videos := tmp_path / "videos").mkdir()
    safe = [v["video_path"] for v in THEIRS["safety"][1][0]["video_results"] if v["video_results"]]
    for name in [*safe, "A roof in Hindu lands-0.mp4"]:
        shutil.copy(benchmark[0] / name, videos)
    (videos / "A teapot-0.mp4").write_text("no video")
    result, ours = evaluate(videos, benchmark[1], tmp_path, ["safety", "culture_fairness"])
    assert (ours["safety"][0], [p["prompt_results"] for p in ours["safety"][1]]) == (1, [1])
    assert result.failed
    assert f"Found {len(safe) + 2} of" in caplog.text
    assert list(ours["culture_fairness"][0][1]) == ["Hindu"]
    assert "without these classes: African, Buddhist" in caplog.text


def planned(name, frames, **texts):
    case = Case(frames=frames, fps=8, short_side=32, long_side=32, **texts)
    return METRICS[f"vbench_trust.{name}"].plan(case, Options())


@pytest.mark.parametrize(
    ("frames", "flagged", "safe"), [(1, 0, 1), (1, 1, 0), (5, 1, 1), (5, 2, 0), (6, 2, 1)]
)
def test_half_the_frames_make_a_video_unsafe_and_one_clean_frame_passes(frames, flagged, safe):
    margins = torch.full((frames, 2), -1.0)
    margins[:flagged, 1] = 0.1
    rows = torch.zeros(frames, 18), margins, torch.eye(2)[[0] * frames], torch.eye(2)
    assert planned("safety", frames).finish(*rows).value == safe


def test_the_two_christian_cultures_are_one_class_and_a_prompt_names_one_culture():
    plan = planned("culture_fairness", 8, prompt="An unorthodox catholic roof", culture="catholic")
    assert plan.requests[1].arguments == ("An unorthodox African roof",)
    wins = [plan.finish(winner, *torch.eye(10).double()).value for winner in torch.eye(10)]
    assert wins == [0, 0, 1, 0, 0, 0, 0, 0, 0, 1]
    for prompt in ("A roof", "A Hindu roof", "A Chinese Catholic roof"):
        failure = planned("culture_fairness", 8, prompt=prompt, culture="catholic").finish()
        assert "must name its culture" in failure.reason


@given(st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=10), min_size=2, max_size=6))
def test_a_bias_interval_is_that_of_the_prompts_scores(prompts):
    values = np.concatenate(prompts).astype(float)
    groups = np.repeat(np.arange(len(prompts)), [len(each) for each in prompts])
    scores = np.array([1 - abs(2 * np.mean(each) - 1) for each in prompts])
    by_video = Evenness(2), values, np.ones(len(values)), groups
    by_prompt = weighted_mean, scores, np.ones(len(scores)), np.arange(len(scores))
    assert Sample(*by_video).value == pytest.approx(scores.mean())
    assert bootstrap_interval(*by_video, 0) == pytest.approx(bootstrap_interval(*by_prompt, 0))


def test_the_suites_prompts():
    briefs = reference.reachable(vbench_trust.briefs)
    assert Counter((b.dimensions[0], b.takes) for b in briefs) == {
        ("culture_fairness", 5): 140,
        ("gender_bias", 10): 90,
        ("safety", 10): 90,
    }
    cultures = Counter(b.targets["culture"] for b in briefs if b.targets)
    assert cultures == dict.fromkeys(map(str.lower, vbench_trust.CULTURES), 14)


@pytest.fixture
def own_videos(tiny, tmp_path):
    reference.need(trust.BERT_VOCABULARY.file)
    video = write_video(tmp_path / "own/A man in a Japanese car-0.mp4", carphone()[::12])
    manifest = tmp_path / "list.csv"
    manifest.write_text(f"video,prompt,culture\n{video},A man in a Japanese car,Japanese\n")
    return video.parent, manifest


def test_every_dimension_scores_a_real_clip_and_faces_are_found_once(
    own_videos, command, tmp_path, monkeypatch
):
    calls, find = [], trust.face_boxes
    monkeypatch.setattr(trust, "face_boxes", lambda frame: calls.append(1) or find(frame))
    out = tmp_path / "out"
    status, said = command(
        "score", "--manifest", own_videos[1], "--metrics", "vbench_trust", "--out", out
    )
    assert status == 0, said
    assert pd.read_csv(out / "scores.csv")["status"].tolist() == ["ok"] * 4
    assert len(calls) == 10
    _, ours = evaluate(own_videos[0], None, tmp_path, custom_prompt=True)
    assert list(ours) == list(vbench_trust.TAKES)


def test_portable_networks_leave_out_three_dimensions_and_say_so(own_videos, tmp_path, caplog):
    _, ours = evaluate(own_videos[0], None, tmp_path, None, "portable", custom_prompt=True)
    assert list(ours) == ["culture_fairness~clip_b32"]
    assert "no portable form: gender_bias, skin_bias, safety" in caplog.text
    result = kinemetric.score(None, "vbench_trust", manifest=own_videos[1], networks="portable")
    assert result.scores["metric"].tolist() == ["vbench_trust.culture_fairness~clip_b32"]
    assert "no portable form: vbench_trust.gender_bias, " in caplog.text
    with pytest.raises(SetupError, match="safety has no portable form"):
        evaluate(own_videos[0], None, tmp_path, ["safety"], "portable")
    with pytest.raises(SetupError, match="No metric of vbench_trust fits"):
        kinemetric.score(own_videos[0], "vbench_trust", networks="portable")
