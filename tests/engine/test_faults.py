"""Whatever goes wrong, the rest is scored and nothing finished is lost."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch

import kinemetric
from kinemetric.engine.cache import Cache
from kinemetric.networks.dino import Dino
from kinemetric.storage import LEAST_ROOM
from kinemetric.video.file import VideoFile
from support.disk import room_for
from support.videos import panning, write_video

FLICKER, SUBJECT = "vbench.temporal_flickering", "vbench.subject_consistency"


def test_a_killed_run_resumes_to_the_same_file(tmp_path, monkeypatch, tiny):
    for seed in range(8):
        write_video(tmp_path / f"model/{seed}.mp4", panning(41, seed))
    arguments = [
        sys.executable,
        "-m",
        "support.tiny",
        "score",
        tmp_path / "model",
        "-m",
        "vbench,vde",
        "--networks=portable",
    ]
    kinemetric.score(
        tmp_path / "model", "vbench,vde", networks="portable", out=tmp_path / "unbroken"
    )
    whole = len(Cache().entries())

    monkeypatch.setenv("KINEMETRIC_CACHE", str(tmp_path / "other cache"))
    with subprocess.Popen([*arguments, "--out", tmp_path / "out"]) as process:
        while len(Cache().entries()) < whole / 2 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert whole / 2 <= len(Cache().entries()) < whole
    subprocess.run([*arguments, "--out", tmp_path / "out"], check=True, capture_output=True)
    for name in ("scores.csv", "summary.csv", "chunks.csv"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_bad_videos_get_rows_with_reasons_and_the_others_are_scored(runs, tiny):
    folder = runs[0]
    (folder / "corrupt.mp4").write_bytes(np.random.default_rng(0).bytes(5000))
    (folder / "empty.mp4").touch()
    (folder / "gone.mp4").symlink_to(folder / "nowhere")
    write_video(folder / "one.mp4", panning(1))
    write_video(folder / "short.mp4", panning(12))
    result = kinemetric.score(folder, [SUBJECT, "vde.subject", "vbench.aesthetic_quality"])
    assert result.scores.groupby("video")["status"].agg(" ".join).to_dict() == {
        "0.mp4": "ok ok ok",
        "1.mp4": "ok ok ok",
        "corrupt.mp4": "failed failed failed",
        "empty.mp4": "failed failed failed",
        "gone.mp4": "failed failed failed",
        "one.mp4": "undefined undefined ok",
        "short.mp4": "ok undefined ok",
    }
    reasons = result.scores.set_index(["video", "metric"])["reason"]
    assert "corrupt.mp4: it is damaged or not a video" in reasons["corrupt.mp4", SUBJECT]
    assert "needs 2 frames and has 1" in reasons["one.mp4", SUBJECT]
    assert "needs 20 frames and has 12" in reasons["short.mp4", "vde.subject"]
    assert result.summary[["n", "n_missing"]].to_numpy().tolist() == [[3, 4], [2, 5], [4, 3]]


@pytest.mark.parametrize("fault", ["raises", "gives NaN"])
def test_a_failing_network_spares_other_metrics_and_is_not_cached(runs, tiny, fault):
    def broken(self, images):
        if fault == "raises":
            raise torch.OutOfMemoryError("out of memory")
        return torch.full((len(images), 4), torch.nan)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Dino, "__call__", broken)
        scores = kinemetric.score(runs[0], [SUBJECT, FLICKER]).scores
    assert scores["status"].tolist() == ["failed", "ok"] * 2
    assert "dino_b16" in scores["reason"][0]
    assert not kinemetric.score(runs[0], [SUBJECT, FLICKER]).failed


def test_an_interrupt_stops_the_decoder(runs, tiny, monkeypatch):
    def interrupt(self, images):
        raise KeyboardInterrupt

    monkeypatch.setattr(Dino, "__call__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        kinemetric.score(runs, SUBJECT)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("decode")]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:200] + bytes(9) + data[209:],
    ],
)
def test_damaged_cache_entries_are_measured_again(runs, tiny, damage, tmp_path):
    wanted = kinemetric.score(runs[0], SUBJECT).scores
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert files
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    pd.testing.assert_frame_equal(kinemetric.score(runs[0], SUBJECT).scores, wanted)


def test_a_cache_that_cannot_be_written_is_reported_and_the_run_goes_on(runs, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert not kinemetric.score(runs, FLICKER).failed
    assert "Nothing more is cached" in caplog.text
    assert "unreadable" not in caplog.text


def test_the_cache_keeps_to_its_limit_and_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setenv("KINEMETRIC_CACHE_GB", str(35_000 / 1e9))
    cache = Cache()
    for name in "abcd":
        cache.write({"values": np.zeros(10_000, np.uint8)}, (name,))
        time.sleep(0.02)  # File times are coarse.
        cache.read(("a",))
    assert [name for name in "abcd" if cache.read((name,))] == ["a", "c", "d"]


def test_the_callers_autocast_does_not_change_scores(runs, tiny):
    wanted = kinemetric.score(runs[0], "vbench", networks="portable", cache=False).scores
    with torch.autocast("cpu", torch.bfloat16):
        found = kinemetric.score(runs[0], "vbench", networks="portable", cache=False).scores
    pd.testing.assert_frame_equal(found, wanted, check_exact=True)
    assert torch.is_grad_enabled()
    assert not Cache().entries()


def test_a_full_disk_costs_the_cache_and_not_the_scores(runs, caplog):
    wanted = kinemetric.score(runs, FLICKER, cache=False).scores
    with room_for(300):
        found = kinemetric.score(runs, FLICKER, progress=False).scores
    assert "Nothing more is cached" in caplog.text
    for scores in (found, kinemetric.score(runs, FLICKER).scores):
        pd.testing.assert_frame_equal(scores, wanted)


def test_a_full_disk_is_found_before_scoring_and_leaves_stored_results_whole(runs, tmp_path):
    kinemetric.score(runs[0], FLICKER, out=(out := tmp_path / "out"))
    before = {path: path.read_bytes() for path in out.iterdir()}
    with room_for(LEAST_ROOM - 1), pytest.raises(kinemetric.SetupError, match=r"write to .*out"):
        kinemetric.score(runs, FLICKER, out=out)
    larger = kinemetric.score(runs, FLICKER)
    with room_for(1000), pytest.raises(OSError, match=r"curves\.csv"):
        larger.save(out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_runs_that_share_a_cache_agree_while_each_evicts_the_others_entries(runs, monkeypatch):
    wanted = kinemetric.score(runs, FLICKER, cache=False).scores
    monkeypatch.setenv("KINEMETRIC_CACHE_GB", "0.00005")
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: kinemetric.score(runs, FLICKER), range(6)):
            pd.testing.assert_frame_equal(result.scores, wanted)


def test_a_video_replaced_under_its_name_size_and_date_is_scored_afresh(tmp_path):
    values = []
    for speed in (1, 0):
        path = write_video(tmp_path / "a.y4m", panning(3, speed=speed), codec="rawvideo")
        os.utime(path, (0, 0))
        values.append(kinemetric.score(path, FLICKER).scores["value"].item())
    assert values[0] < values[1] == 1


def test_a_video_replaced_during_the_run_fails_and_poisons_no_entry(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", panning(3))
    original, probe = path.read_bytes(), VideoFile.probe

    def replacing(self):
        write_video(path, panning(3, speed=0))
        return probe(self)

    with monkeypatch.context() as patch:
        patch.setattr(VideoFile, "probe", replacing)
        assert "changed while" in kinemetric.score(path, FLICKER).scores["reason"].item()
    path.write_bytes(original)
    assert kinemetric.score(path, FLICKER).scores["value"].item() < 0.99
