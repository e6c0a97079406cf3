import sys

import numpy as np
import pytest
import torch
from PIL import Image

import kinemetric
from kinemetric.errors import SetupError
from kinemetric.inputs.collect import collect
from support.videos import panning, write_frames, write_video

FLICKER = "vbench.temporal_flickering"


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def rows(*arguments):
    return [(task.model, task.video, task.prompt) for task in collect(*arguments)]


def test_folders_are_models_and_parents_tell_them_apart(tmp_path):
    touch(tmp_path, "x/out/10.MP4", "x/out/9.mp4", "x/out/._9.mp4", "x/out/notes.txt")
    touch(tmp_path, "y/out/1/a.gif", "z/a.webm")
    folders = [tmp_path / name for name in ("x/out", "y/out", "z", "z/a.webm")]
    assert rows(folders) == [
        ("x/out", "9.mp4", ""),
        ("x/out", "10.MP4", ""),
        ("y/out", "1/a.gif", ""),
        ("z", "a.webm", ""),
    ]


@pytest.mark.parametrize(("name", "cause"), [("nowhere", "does not exist"), ("", "holds no video")])
def test_a_path_without_videos_stops_the_run(tmp_path, name, cause):
    with pytest.raises(SetupError, match=cause):
        collect(tmp_path / name)


def test_the_same_pictures_give_the_same_score_in_every_form(tmp_path):
    frames = panning(12)
    tensor = torch.from_numpy(frames).permute(0, 3, 1, 2)
    forms = {
        "file": write_video(tmp_path / "a.mkv", frames, codec="ffv1", pixels="bgr0"),
        "folder": write_frames(tmp_path / "frames", frames),
        "array": frames,
        "integers": frames.astype(int),
        "list of frames": list(frames),
        "Pillow images": [Image.fromarray(frame).convert("RGBA") for frame in frames],
        "tensor": tensor,
        "floats": (tensor / 255).requires_grad_(),
        "batch": tensor[None],
    }
    wanted = 1 - np.abs(np.diff(frames.astype(int), axis=0)).mean() / 255
    found = kinemetric.score(forms, FLICKER).scores["value"].tolist()
    assert found == pytest.approx([wanted] * len(forms), abs=1e-12)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.full((4, 8, 8, 3), -0.5), "within 0..1"),
        (np.full((4, 8, 8, 3), np.nan), "within 0..1"),
        (np.zeros((4, 8, 8, 4), np.uint8), "shape"),
        (np.zeros((0, 8, 8, 3), np.uint8), "no frames"),
    ],
)
def test_a_bad_array_fails_with_its_cause(array, cause):
    scores = kinemetric.score([array, panning(3)], FLICKER).scores
    assert scores["status"].tolist() == ["failed", "ok"]
    assert cause in scores["reason"][0]


def test_animations_are_videos_and_not_frames(tmp_path):
    frames = panning(4)
    first, *rest = map(Image.fromarray, frames)
    for name in ("1.webp", "2.png"):
        first.save(tmp_path / name, save_all=True, append_images=rest, lossless=True, duration=40)
    found = kinemetric.score([tmp_path, frames], FLICKER).scores["value"]
    assert (len(found), found.nunique(dropna=False)) == (3, 1)
    assert [task.clip.probe().fps for task in collect(tmp_path)] == [25, 25]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("grid.png", "grid.png is not named like"),
        ("3.jpg", "3.jpg"),
        ("9.png", "between 4.png and 9"),
    ],
)
def test_a_stray_or_missing_frame_fails_its_video(tmp_path, name, cause):
    folder = write_frames(tmp_path / "frames", panning(5))
    Image.fromarray(panning(1)[0]).save(folder / name)
    assert cause in kinemetric.score(folder, FLICKER).scores["reason"].item()


@pytest.mark.parametrize(
    "names",
    [
        ("a.mp4", "b.qt"),
        ("a.mp4", "b.H264"),
        ("...and then-0.mp4", ".NET-0.mp4", "._a.mp4"),
        ("a.mp4", "frames/0.png"),
        ("0.png", "x/0.png"),
    ],
)
def test_what_looks_like_a_video_is_not_left_out_in_silence(tmp_path, caplog, names):
    touch(tmp_path, *names)
    assert len(collect(tmp_path)) == 1
    assert "Not scored: 1 " in caplog.text


def test_a_model_without_videos_is_refused():
    with pytest.raises(SetupError, match="model b"):
        collect({"a": panning(2), "b": []})


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf_8_is_scored_and_stored(tmp_path):
    write_video(tmp_path / "a.mp4", panning(4)).rename(tmp_path / "caf\udce9.mp4")
    kinemetric.score(tmp_path, FLICKER, out=tmp_path / "out")
    assert kinemetric.load(tmp_path / "out").scores["status"].tolist() == ["ok"]


def test_a_manifest_alone_lists_the_videos(tmp_path):
    manifest = tmp_path / "list.csv"
    manifest.write_text("video,model,prompt\nrun/1/a.mp4,m,cat\nrun/2/a.mp4,m,cat\nb/c.mp4,,\n")
    assert rows(None, manifest) == [
        ("m", "1/a.mp4", "cat"),
        ("m", "2/a.mp4", "cat"),
        ("b", "c.mp4", ""),
    ]


def test_one_manifest_gives_prompts_to_several_folders(tmp_path, caplog):
    touch(tmp_path, "a/e\u0301.mp4", "b/\u00e9.mp4", "b/extra.mp4")
    manifest = tmp_path / "prompts.csv"
    manifest.write_text("video,prompt\n./\u00e9.mp4,cat\nlost.mp4,dog\n", encoding="utf-8")
    found = rows([tmp_path / "a", tmp_path / "b"], manifest)
    assert sorted(prompt for *_, prompt in found) == ["", "cat", "cat"]
    assert "extra.mp4" in caplog.text
    assert "lost.mp4" in caplog.text


def test_two_prompts_for_one_video_are_refused(tmp_path):
    (tmp_path / "list.csv").write_text("video,prompt\na.mp4,cat\na.mp4,dog\n")
    with pytest.raises(SetupError, match=r"a\.mp4"):
        collect(None, tmp_path / "list.csv")
