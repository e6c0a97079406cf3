import json
import subprocess
import sys

import pytest

import kinemetric
from kinemetric.engine.cache import Cache
from kinemetric.suites.registry import METRICS
from support import reference
from support.videos import panning, write_video

FLICKER = "vbench.temporal_flickering"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "kinemetric", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "pandas", "av", "cv2"}


def test_score_prints_a_table_and_exits_1_when_a_video_fails(command, runs, tiny, tmp_path):
    status, printed = command("score", *runs, "--out", tmp_path / "out")
    assert status == 0
    assert f"{100 * kinemetric.load(tmp_path / 'out').summary['value'][0]:.2f}" in printed
    assert printed.count("2 videos") == 2 * printed.count("vbench.temporal_flickering") == 2
    (runs[1] / "bad.mp4").write_text("not a video")
    status, printed = command("score", *runs, "--out", tmp_path / "out")
    assert status == 1
    assert "failed: b/bad.mp4" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-m", "vbench.subjet_consistency"], "Did you mean vbench.subject_consistency?"),
        (["-m", "vde", "--chunks", "1"], "chunks must be"),
        (["--device", "cuda:99"], "no device cuda:99"),
        (["--manifest", "nowhere.csv"], "nowhere.csv"),
        (["-m", f"{FLICKER},vbench.aesthetic_quality"], "sa_0_4_vit_l_14_linear.pth"),
    ],
)
def test_what_can_be_known_up_front_exits_2(command, runs, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.setenv("KINEMETRIC_MIRROR", str(tmp_path / "empty"))
    status, printed = command("score", *runs, "--out", tmp_path / "out", *arguments)
    assert status == 2
    assert cause in printed
    assert not (tmp_path / "out/scores.csv").exists()


def test_vde_writes_all_six_files(command, runs, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(runs[0] / "short.mp4", panning(5))
    write_video(runs[0] / "deeper/unseen.mp4", panning(33))
    assert command("vde", "--video_dir", "./a", "--output_dir", "out")[0] == 0
    assert sorted(path.stem for path in tmp_path.glob("out/vde_*.json")) == [
        "vde_aesthetic",
        "vde_background",
        "vde_clarity",
        "vde_dynamic",
        "vde_motion",
        "vde_subject",
    ]
    written = json.loads((tmp_path / "out/vde_subject.json").read_text())
    assert list(written) == ["./a/0.mp4", "./a/1.mp4", "./a/short.mp4"]
    assert written["./a/short.mp4"] == "nan"

    flags = ["--metrics", "subject", "--chunks", 5, "--overwrite"]
    assert "chunks 5" in command("vde", "--video_dir", "a", "--output_dir", "out", *flags)[1]
    assert [path.stem for path in tmp_path.glob("out/vde_*.json")] == ["vde_subject"]


def test_vde_file_equals_upstreams(command, tmp_path):
    name = "nat_apple_720p.mp4"
    (tmp_path / name).symlink_to(reference.clip(name))
    reference.need(METRICS["vde.background"].weights[0].file)
    flags = ["--video_dir", tmp_path, "--output_dir", tmp_path / "out", "--metrics", "background"]
    assert command("vde", *flags)[0] == 0
    wanted = reference.CLIPS["vde"]["background"]["per_video"][name]["as_written"]
    text = (tmp_path / "out/vde_background.json").read_text()
    assert text == f'{{\n    "{tmp_path / name}": "{wanted}"\n}}'


def test_vde_leaves_upstreams_results_alone(command, runs, tmp_path):
    (tmp_path / "vde_subject.json").write_text("{}")
    status, printed = command("vde", "--video_dir", runs[0], "--output_dir", tmp_path)
    assert (status, "--overwrite" in printed) == (2, True)


def test_list_names_every_metric(command):
    status, printed = command("list")
    assert status == 0
    assert set(METRICS) <= set(printed.split())


def test_doctor_and_fetch_say_where_a_missing_file_goes(command, tmp_path, monkeypatch):
    monkeypatch.setenv("KINEMETRIC_MIRROR", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *a, **k: None)
    place = tmp_path / "aesthetic-predictor/sa_0_4_vit_l_14_linear.pth"
    status, printed = command("doctor")
    assert status == 0
    assert all(part in printed for part in ("FFmpeg", "vde.aesthetic", str(place)))
    status, printed = command("fetch", "vde.aesthetic")
    assert (status, str(place) in printed) == (2, True)


def test_cache_clear_removes_signals_only(command, runs, tmp_path):
    kinemetric.score(runs, FLICKER)
    (tmp_path / "cache/downloads").mkdir()
    assert "12 entries" in command("cache")[1]
    assert command("cache", "clear")[0] == 0
    assert not Cache().entries()
    assert (tmp_path / "cache/downloads").exists()


def test_scoring_starts_without_the_libraries_that_only_some_networks_need():
    check = "import sys, kinemetric.scoring; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout
    assert "torch" in loaded.split()
    assert not {"torchvision", "timm", "open_clip", "scenedetect", "openai"} & set(loaded.split())
