"""VBench-Long's clips, rules and files."""

import json
from collections import Counter
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import kinemetric
from kinemetric import Edit, SetupError
from kinemetric.book.footage import read_frames
from kinemetric.signals import clips, embeddings, flow, perceptual, raft
from kinemetric.signals.musiq import musiq
from kinemetric.suites import vbench_long
from kinemetric.video import clipping
from kinemetric.video.file import VideoFile
from support import reference, scripted
from support.videos import carphone, panning, write_video

UPSTREAM = reference.expected("long", "vbench")
FLICKERING = "vbench_long.temporal_flickering"
CUSTOM = {"mode": "long_custom_input"}


@pytest.fixture
def evaluate(tmp_path):
    """The tables, and the result file's contents."""
    reference.need(*(table.file for table in vbench_long.TABLES.values()))

    def run(videos, dimensions, prompts=None, networks="official", **more):
        out = tmp_path / "out"
        bench = kinemetric.VBenchLong("cpu", prompts, out, networks=networks, progress=False)
        result = bench.evaluate(videos, "run", dimension_list=dimensions, overwrite=True, **more)
        return result, json.loads((out / "run_eval_results.json").read_text())

    return run


@pytest.fixture
def scripted_long(made_up, monkeypatch):
    def patch(signal, make):
        made_up(signal, lambda batch: [make(*names) for names in batch], view=scripted.named)

    for tag, signal in {
        "dino": embeddings.DINO_B16,
        "clip": embeddings.CLIP_B32,
        "dinov2": perceptual.DINOV2_B14,
        "dreamsim": perceptual.DREAMSIM,
    }.items():
        patch(signal, lambda name, tag=tag: scripted.vector(tag + name).numpy() + 0.5)
    patch(musiq("longer"), lambda name: 50 + 10 * float(scripted.vector(name)[0]))
    for signal in (flow.DIS_PEAK_FLOW, raft.RAFT_STATIC_FLOW, raft.RAFT_STATIC_FLOW_BACK):
        patch(signal, scripted.flow)
    monkeypatch.setitem(clipping.OPTIONS, "qp", "0")


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    return scripted.write_benchmark(folder, scripted.LONG_ENTRIES, **scripted.LOSSLESS)


def written_as_upstream_does(path, frames, fps):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", fps, {"threads": "64", **clipping.OPTIONS})
        stream.height, stream.width = frames.shape[1:3]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", UPSTREAM["cases"])
def test_given_the_same_network_outputs_the_results_equal_upstreams(
    scripted_long, evaluate, benchmark, name
):
    (videos, prompts), case = benchmark, UPSTREAM["cases"][name]
    before = sorted(videos.rglob("*"))
    # RAFT needs larger frames, and its stand-in shares its rule.
    keys = {each: each + "~dis" * (each == "dynamic_degree") for each in case["results"]}
    _, found = evaluate(videos, list(keys.values()), prompts, **case["arguments"])
    assert sorted(videos.rglob("*")) == before
    for dimension, wanted in case["results"].items():
        value, records, *_ = parts = found[keys[dimension]]
        assert value == pytest.approx(wanted["value"], abs=1e-6), dimension
        assert (len(parts), len(records)) == (wanted["parts"], wanted["count"]), dimension
        ours = {Path(record.pop("video_path")).name: record for record in records}
        for clip, theirs in wanted.get("clips", {}).items():
            assert ours[clip].keys() == theirs.keys()
            for key, each in theirs.items():
                assert ours[clip][key] == pytest.approx(each, abs=1e-5), (clip, key)


@pytest.mark.parametrize("case", UPSTREAM["boundaries"], ids=lambda c: f"{c['frames']}@{c['fps']}")
def test_clips_start_and_end_where_upstreams_do(tmp_path, case):
    video = write_video(tmp_path / "a.mp4", panning(case["frames"]), Fraction(case["fps"]))
    result = kinemetric.score(video, FLICKERING)
    labels = [term[:-6] for term in result.terms["term"] if term.endswith(":value")]
    spans = result.chunks.to_numpy()[:, 4:6].tolist()
    assert [[label, *span] for label, span in zip(labels, spans, strict=True)] == case["clips"]
    assert result.scores["weight"].item() == len(labels)


@given(st.lists(st.integers(1, 50), min_size=1, max_size=4), st.integers(1, 20))
def test_clips_cover_each_scene_and_the_made_frames_are_numbered_through(lengths, length):
    edges = (0, *np.cumsum(lengths).tolist())
    made = []
    for place, (pieces, firsts) in enumerate(clipping.Clipping(edges, length, 8).scenes):
        assert {i for piece in pieces for i in piece.source} == {*range(*edges[place : place + 2])}
        made += [piece.start + i for piece in pieces for i in range(len(piece.source))]
        made += firsts
    assert made == list(range(len(made)))


def test_each_clip_scores_as_its_encoded_file_does_under_vbench(tiny, tmp_path):
    reference.need(*(table.file for table in vbench_long.TABLES.values()))
    video = write_video(tmp_path / "video.mp4", carphone()[:21], Fraction(9, 2))
    frames, starts = read_frames(video), (0, 8, 13)
    files = [written_as_upstream_does(tmp_path / f"{s}.mp4", frames[s : s + 8], 4) for s in starts]
    names = ["temporal_flickering", "motion_smoothness~dis", "aesthetic_quality"]
    plain = kinemetric.score(files, [f"vbench.{name}" for name in names]).scores
    long = kinemetric.score(video, [f"vbench_long.{name}" for name in names]).chunks
    for name in names:
        own = plain[plain["metric"] == f"vbench.{name}"].set_index("video")["value"]
        found = long.loc[long["metric"] == f"vbench_long.{name}", "value"]
        assert found.tolist() == pytest.approx([own[f"{s}.mp4"] for s in starts], abs=1e-6)
    sliced = kinemetric.score(frames[:8], "vbench.temporal_flickering").scores["value"].item()
    assert abs(sliced - long["value"][0]) > 1e-4

    cutter = clipping.Cutter(clipping.Clipping((0, 21), 8, 4))
    made = [clipping.rgb(f) for each in enumerate(frames) for _, f in cutter.feed(*each)]
    firsts = np.stack([read_frames(file)[0] for file in files])
    files.append(written_as_upstream_does(tmp_path / "firsts.mp4", firsts, 4))
    assert np.array_equal(made, np.concatenate([read_frames(file) for file in files]))


def test_long_and_vde_share_one_decode_and_a_rerun_needs_none(tiny, evaluate, runs, monkeypatch):
    decodes, read = Counter(), VideoFile.with_scalers
    counted = lambda self, *given: decodes.update([self.path]) or read(self, *given)  # noqa: E731
    monkeypatch.setattr(VideoFile, "with_scalers", counted)
    alone = ["vde.subject", "vde.background", "vbench.temporal_flickering"]
    metrics = [*alone, FLICKERING, "vbench_long.subject_consistency"]
    first, second = (kinemetric.score(runs[0], metrics).scores for _ in range(2))
    assert (set(first["status"]), list(decodes.values())) == ({"ok"}, [1, 1])
    assert first.equals(second)
    apart = kinemetric.score(runs[0], alone, cache=False).scores
    assert first.loc[first["metric"].isin(alone), "value"].tolist() == apart["value"].tolist()


def test_a_reader_is_finished_as_soon_as_its_clip_ends(made_up):
    events = []

    class Reader:
        def feed(self, stream, index, frame):
            events.append("feed")

        def finish(self):
            events.append("finish")
            return torch.ones(8)

    made_up(clips.VICLIP, Reader)
    kinemetric.score(Edit(panning(24), prompt="a"), "vbench_long.overall_consistency", fps=4)
    assert events == (["feed"] * 8 + ["finish"]) * 3


def test_videos_are_grouped_as_videos_whatever_their_names_and_none_is_stale(
    tiny, evaluate, tmp_path
):
    """Upstream groups by clip, drops the fast branch at an underscore, and reuses old clips."""
    folder, dimensions = tmp_path / "videos", ["subject_consistency", "temporal_flickering"]
    for name, count in {"plain": 48, "with_underscore": 48, "short": 12}.items():
        write_video(folder / f"{name}.mp4", panning(count, count))
    _, found = evaluate(folder, dimensions, **CUSTOM)
    value, records, grouped = found["temporal_flickering"]
    assert [Path(each["video_path"]) for each in grouped] == sorted(folder.iterdir())
    values = [each["video_results"] for each in records]
    assert (value, grouped[0]["video_results"]) == pytest.approx(
        (np.mean(values), np.mean(values[:3]))
    )
    fused = [each | {"video_path": ""} for each in found["subject_consistency"][1]]
    assert fused[:3] == fused[4:]
    assert fused[4]["clip2clip_score"] > 0 == fused[3]["clip2clip_score"]
    assert fused[3]["video_results"] == fused[3]["inclip_score"]
    write_video(folder / "plain.mp4", panning(48, speed=0))
    again = evaluate(folder, dimensions, **CUSTOM)[1]["subject_consistency"][1]
    assert again[0]["clip2clip_score"] == pytest.approx(1, abs=1e-3)
    assert again[0]["clip2clip_score"] != fused[0]["clip2clip_score"]


def test_scenes_are_found_as_pyscenedetect_does_and_scored_in_the_standard_mode(
    tiny, evaluate, tmp_path
):
    scenedetect = pytest.importorskip("scenedetect")
    frames = np.concatenate([panning(count, count, 96, 320, 1) for count in (34, 20)])
    video = write_video(tmp_path / "videos/a walk-0.mp4", frames)
    (cut,) = [
        s.frame_num for s, _ in scenedetect.detect(str(video), scenedetect.ContentDetector(35))
    ][1:]
    prompts = tmp_path / "prompts.json"
    prompts.write_text('[{"prompt_en": "a walk", "dimension": ["subject_consistency"]}]')
    result, found = evaluate(video.parent, None, prompts, use_semantic_splitting=True)
    assert result.chunks.to_numpy()[:, 4].tolist() == [0, 16, cut - 16, cut, 38]
    records = found["subject_consistency"][1]
    assert records[3]["video_path"].endswith("split_clip/a walk-0-Scene-1/a walk-0-Scene-1_000.mp4")
    assert [*Counter(each["clip2clip_score"] for each in records).values()] == [3, 2]
    assert "scenes:split" in result.summary["signature"].item()


def test_the_static_filter_reads_no_video_beyond_its_five_clips(evaluate, tmp_path, caplog):
    prompts = tmp_path / "prompts.json"
    prompts.write_text('[{"prompt_en": "a cup", "dimension": ["temporal_flickering"]}]')
    for take, speed in {0: 0, 1: 3, 10: 0}.items():
        write_video(tmp_path / f"videos/a cup-{take}.mp4", panning(48, take, speed=speed))
    (tmp_path / "videos/a cup-2.mp4").write_text("never read")
    result, found = evaluate(tmp_path / "videos", ["temporal_flickering"], prompts, "portable")
    kept = [Path(each["video_path"]).stem[6:] for each in found["temporal_flickering~dis"][1]]
    assert kept == ["0_000", "0_001", "0_002", "10_000", "10_001"]
    assert result.scores["weight"].tolist() == [1, 0, 1]
    assert "static clips" not in caplog.text
    for take in (10, 2):
        (tmp_path / f"videos/a cup-{take}.mp4").unlink()
    evaluate(tmp_path / "videos", ["temporal_flickering"], prompts, "portable")
    assert "fewer than 5 static clips: 1, such as 'a cup'" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("networks", ["official", "portable"])
def test_the_command_scores_real_footage_on_every_dimension_as_vbench_does_its_clips(
    tiny, command, tmp_path, networks
):
    reference.need(*(table.file for table in vbench_long.TABLES.values()))
    frames = read_frames(write_video(tmp_path / "whole.mp4", carphone()[:60:6], 3))
    for start in (0, 4):
        written_as_upstream_does(tmp_path / f"{start}.mp4", frames[start : start + 6], 3)
    head = "video,prompt,object,object_b,color,relation,scene,style,action\n"
    targets = ".mp4,a man,person,car,red,left,a,in ink,marching\n"
    results = []
    for suite, names in {"vbench_long": ["whole"], "vbench": ["0", "4"]}.items():
        (manifest := tmp_path / "list.csv").write_text(head + "".join(n + targets for n in names))
        given = "--manifest", manifest, "--networks", networks, "--out", tmp_path / suite
        status, text = command("score", "--metrics", suite, *given)
        assert status == 0, text
        results.append(kinemetric.load(tmp_path / suite))
    long, plain = results
    assert len(long.scores) == len(plain.scores) / 2 >= 18
    for metric, own in plain.scores.dropna(subset="value").groupby("metric"):
        terms = long.terms[long.terms["metric"].str.startswith(metric.replace(".", "_long."))]
        terms = terms[terms["metric"] == terms["metric"].min()]
        fused = metric.partition("~")[0] in vbench_long.TABLES
        found = terms.loc[terms["term"].str.endswith(":inclip" if fused else ":value"), "value"]
        assert found.tolist() == pytest.approx(own["value"].tolist(), abs=1e-5), metric


def test_each_setting_enters_the_signature(scripted_long, evaluate, benchmark, tmp_path):
    (videos, prompts), table = benchmark, tmp_path / "table.yaml"
    table.write_text("0: 0.25\n1: 0.25\n")
    (shares := tmp_path / "shares.yaml").write_text(
        "{w_inclip_sb: 0, w_clip2clip_sb: 1, w_inclip_bg: 0, w_clip2clip_bg: 1}"
    )
    (lengths := tmp_path / "l.yaml").write_text(
        "\n".join(f"{d}: 1.5" for d in kinemetric.VBench().build_full_dimension_list())
    )
    released = vbench_long.TABLES[vbench_long.SUBJECT].fetch()
    runs = [
        evaluate(videos, ["subject_consistency"], prompts, **more)
        for more in (
            {},
            {"sb_mapping_file_path": released},
            {"dev_flag": False},
            {"sb_clip2clip_feat_extractor": "dino"},
            {"clip_length_config": "clip_length_0.5.yaml"},
            {"clip_length_config": lengths},
            {"sb_mapping_file_path": table},
            {"sb_mapping_file_path": table, "slow_fast_eval_config": shares},
        )
    ]
    signatures = [result.summary["signature"].item() for result, _ in runs]
    assert signatures[0] == signatures[1] and len(set(signatures)) == len(runs) - 1  # noqa: PT018
    assert runs[-1][1]["subject_consistency"][1][-1]["video_results"] == 0.25
    for more, message in [
        ({"mode": "custom_input"}, "long_custom_input"),
        ({"w_clip2clip": 0.5}, "dev_flag"),
        ({"bg_clip2clip_feat_extractor": "dinov2"}, "clip, dreamsim"),
        ({"num_of_samples_per_prompt": 0}, "from 1 to"),
        ({"clip_length_config": shares}, "shares.yaml must give"),
        ({"clip_length_config": "none.yaml"}, "none.yaml cannot be read"),
        ({"clip_length_config": lengths, **CUSTOM}, "needs the mode"),
        ({"slow_fast_eval_config": table}, "must give w_inclip_sb"),
        ({"sb_mapping_file_path": shares}, "must map scores"),
        ({"sb_mapping_file_path": prompts}, "a colon and a number"),
    ]:
        with pytest.raises(SetupError, match=message):
            evaluate(videos, ["subject_consistency"], prompts, **more)


def test_a_video_that_cannot_be_cut_fails_with_its_cause_and_alone():
    odd, metrics = panning(9, height=47), [FLICKERING, "vbench.temporal_flickering"]
    for fps, cause in {None: "no frame rate", 8: "odd number"}.items():
        scores = kinemetric.score(odd, metrics, fps=fps).scores
        assert scores["status"].tolist() == ["failed", "ok"]
        assert cause in scores["reason"][0]


def test_both_classes_name_the_videos_on_the_other_side_of_five_seconds(tmp_path, caplog):
    for count in (39, 40, 41):
        write_video(tmp_path / f"videos/{count}.mp4", panning(count))
    for make, mode, said in (
        (kinemetric.VBench, "custom_input", "5 s or more: 2 of 3"),
        (kinemetric.VBenchLong, "long_custom_input", "under 5 s: 1 of 3"),
    ):
        bench = make("cpu", None, tmp_path / mode, progress=False)
        bench.evaluate(tmp_path / "videos", "a", dimension_list=["temporal_flickering"], mode=mode)
        assert caplog.text.count(said) == 1
        assert kinemetric.load(tmp_path / mode / "kinemetric/a").run["seconds"] == [39 / 8, 41 / 8]
        caplog.clear()
        right = tmp_path / f"videos/{40 if 'long' in mode else 39}.mp4"
        bench.evaluate(right, "b", dimension_list=["temporal_flickering"], mode=mode)
        assert "leaderboard" not in caplog.text
