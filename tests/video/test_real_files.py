"""Files as encoders, cameras and interrupted copies leave them, given to the command."""

import os
import struct
import zlib
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

import kinemetric
from kinemetric.book.footage import read_frames
from kinemetric.errors import VideoError
from kinemetric.inputs import manifest
from kinemetric.inputs.edit import Opener
from kinemetric.video import clip, file
from support.videos import panning, write_frames, write_video

FLICKER = "vbench.temporal_flickering"
FRAMES = panning(12, height=64)
LOSSLESS = {"libx264": {"qp": "0"}, "libx265": {"x265-params": "lossless=1:log-level=none"}}
LOSSLESS |= {"libvpx-vp9": {"lossless": "1"}, "libsvtav1": {"crf": "1", "preset": "12"}}


@pytest.fixture
def score(command, tmp_path):
    """The exit status, and the rows by video."""

    def run(*arguments):
        status, _ = command("score", *arguments, "-m", FLICKER, "--out", tmp_path / "out")
        return status, kinemetric.load(tmp_path / "out").scores.set_index("video")

    return run


def flicker(frames):
    return 1 - np.abs(np.diff(frames.astype(int), axis=0)).mean() / 255


def encode(path, codec, pixels, frames=FRAMES, times=None, audio=False, full=False):
    with av.open(str(path), "w") as container:
        sound = container.add_stream("aac", 8000, layout="mono") if audio else None
        stream = container.add_stream(codec, 8, LOSSLESS.get(codec, {}), pix_fmt=pixels)
        stream.height, stream.width = frames.shape[1:3]
        stream.codec_context.color_range = 2 if full else 0
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 24_000), "f4"), "fltp", "mono")
            silence.sample_rate = 8000
            container.mux(sound.encode(silence) + sound.encode())
        for time, image in zip(times or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image))
            frame = frame.reformat(format=pixels, dst_color_range=2 if full else None)
            frame.pts, frame.time_base = time, Fraction(1, 8)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def animate(path, **options):
    first, *rest = map(Image.fromarray, FRAMES)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def test_the_same_pictures_give_the_same_score_in_every_codec(tmp_path, score):
    """In grey, which subsampled colour leaves alone. Only rounding is left."""
    grey = FRAMES[..., :1].repeat(3, -1)
    forms = {
        "h264.MP4": ("libx264", "yuv420p"),
        "hevc.mp4": ("libx265", "yuv420p"),
        "10-bit.mkv": ("libx265", "yuv420p10le"),
        "vp9.WebM": ("libvpx-vp9", "yuv420p"),
        "av1.mp4": ("libsvtav1", "yuv420p"),
        "prores.MOV": ("prores_ks", "yuv422p10le"),
        "alpha.mov": ("prores_ks", "yuva444p10le"),
        "grey.mkv": ("ffv1", "gray"),
    }
    for name, form in forms.items():
        encode(tmp_path / name, *form, grey)
    encode(tmp_path / "full range.webm", "libvpx-vp9", "yuv420p", grey, full=True)
    status, rows = score(tmp_path)
    assert (status, len(rows)) == (0, len(forms) + 1)
    for name, value in rows["value"].items():
        assert value == pytest.approx(flicker(grey), abs=1e-3), name
        assert np.abs(read_frames(tmp_path / name).astype(int) - grey).mean() < 2, name


def test_timing_sound_and_an_overstated_count_change_no_score(tmp_path, score):
    exact = ("png", "rgb24")
    encode(tmp_path / "variable rate.mov", *exact, times=[n * n for n in range(12)])
    encode(tmp_path / "audio first.mov", *exact, audio=True)
    encode(tmp_path / "audio first.mkv", "ffv1", "bgra", audio=True)
    # AVI keeps time with empty frames, and counts them.
    overstated = encode(tmp_path / "overstated.avi", *exact, times=range(0, 24, 2))
    with av.open(str(overstated)) as container:
        assert container.streams.video[0].frames > 12
    status, rows = score(tmp_path)
    assert status == 0
    assert rows["value"].tolist() == pytest.approx([flicker(FRAMES)] * 4, abs=1e-12)


def test_an_odd_size_keeps_its_last_row_and_column(tmp_path):
    odd = FRAMES[:, :33, :47, :1].repeat(3, -1)
    found = read_frames(encode(tmp_path / "a.webm", "libvpx-vp9", "yuv420p", odd))
    assert np.abs(found.astype(int) - odd).max() <= 2


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_mirrored_recording_is_shown_as_a_player_shows_it(tmp_path, degrees):
    with av.open(str(path := tmp_path / "a.mov"), "w") as container:
        stream = container.add_stream("png", 8, width=64, height=64, pix_fmt="rgb24")
        stream.set_display_rotation(degrees, hflip=True)
        for frame in (av.VideoFrame.from_ndarray(FRAMES[0]), None):
            container.mux(stream.encode(frame))
    video = file.VideoFile(path)
    ((_, pixels, scaler),) = video.with_scalers(video.probe(), {0})
    for found in (pixels, scaler((64, 64))):
        assert np.array_equal(found, np.rot90(FRAMES[0], degrees // 90)[:, ::-1])


def test_a_file_cut_anywhere_fails_and_the_whole_one_is_scored(tmp_path, score):
    whole = [
        encode(tmp_path / "a.mkv", "ffv1", "bgr0"),
        write_video(tmp_path / "a.webm", FRAMES, codec="libvpx"),
        write_video(tmp_path / "a.ogv", FRAMES, codec="libvpx", page_duration="1"),
        write_video(tmp_path / "a.ts", FRAMES),
        write_video(tmp_path / "a.y4m", FRAMES, codec="rawvideo"),
        write_video(tmp_path / "a.wmv", FRAMES, codec="wmv2", packet_size="200"),
        write_video(tmp_path / "a.mxf", FRAMES.repeat(8, 0), 25, "mpeg2video"),
        write_video(tmp_path / "a.mpg", FRAMES, 25, "mpeg1video"),
        write_video(tmp_path / "live.webm", FRAMES, codec="libvpx", live="1"),
        animate(tmp_path / "a.webp"),
        animate(tmp_path / "a.png"),
        animate(tmp_path / "untimed.gif"),
    ]
    cut = [path for path in whole if path.stem != "live"]
    for path in cut:
        data = path.read_bytes()
        for percent in (1, 50, 95):
            path.with_stem(f"cut {percent}").write_bytes(data[: 61 + len(data) * percent // 100])
    status, rows = score(tmp_path)
    assert (status, len(rows)) == (1, len(whole) + 3 * len(cut))
    assert set(rows.index[rows["status"] != "failed"]) == {path.name for path in whole}


def test_a_still_image_among_animations_is_named(tmp_path, caplog):
    animate(tmp_path / "a.webp")
    (tmp_path / "b.webp").touch()
    assert len(kinemetric.score(tmp_path, FLICKER).scores) == 1
    assert "b.webp" in caplog.text


def test_any_name_is_scored_under_that_name(tmp_path, score):
    names = ["a b.v1.2 [x] (y).mp4", "-%d*?#.mp4", "http:a|b.mp4", "é" * 123 + ".mp4"]
    names += ["1/same.mp4", "2/same.mp4", "cafe\u0301.mp4"]
    wanted = {}
    for seed, name in enumerate(names):
        path = write_video(tmp_path / "m/x.mkv", panning(3, seed), codec="ffv1", pixels="bgr0")
        (tmp_path / "m" / name).parent.mkdir(exist_ok=True)
        path.rename(tmp_path / "m" / name)
        wanted[name] = flicker(panning(3, seed))
    (tmp_path / "m/._a.mp4").write_bytes(b"\0\5\26\7")
    status, rows = score(tmp_path / "m")
    assert (status, rows["value"].to_dict()) == (0, pytest.approx(wanted))


def test_frames_go_by_number_and_macos_twins_are_not_frames(tmp_path):
    (write_frames(tmp_path / "a", FRAMES) / "._0.png").touch()
    found = kinemetric.score(tmp_path / "a", FLICKER).scores["value"].item()
    assert found == pytest.approx(flicker(FRAMES))


def test_a_manifest_finds_an_accent_in_either_form(tmp_path, score):
    write_video(tmp_path / "\u00e9/e\u0301.mp4", FRAMES)
    (tmp_path / "m.csv").write_text("video\ne\u0301/\u00e9.mp4\n", encoding="utf-8")
    assert score("--manifest", tmp_path / "m.csv")[1]["status"].tolist() == ["ok"]


def test_what_is_not_a_file_fails_alone_and_is_never_opened(tmp_path, score):
    write_video(tmp_path / "a.mp4", FRAMES)
    os.mkfifo(tmp_path / "pipe.png")
    names = ["a.mp4", "pipe.png", "x" * 300 + ".mp4", "\\ud800.png", "concat:a.mp4|a.mp4"]
    names += [f"file:{tmp_path}/a.mp4", f"/{tmp_path}/share/a.mp4"]
    (tmp_path / "m.jsonl").write_text("".join(f'{{"video": "{name}"}}\n' for name in names))
    status, rows = score("--manifest", tmp_path / "m.jsonl")
    assert (status, rows["status"].tolist()) == (1, ["ok", *["failed"] * 6])
    assert "not a file" in rows["reason"]["pipe.png"]


def test_postscript_named_as_a_mask_is_not_taken_for_an_image(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "mask.png", "EPS")
    with pytest.raises(VideoError, match="not an image"):
        Opener().open("mask", tmp_path / "mask.png").clip.probe()


def test_files_past_a_limit_are_refused_from_their_headers(tmp_path, score, monkeypatch):
    for module in (clip, file):
        monkeypatch.setattr(module, "MAX_FRAMES", 11)
    long = write_video(tmp_path / "long.mp4", FRAMES)
    wide = encode(tmp_path / "wide.mkv", "ffv1", "gray", np.zeros((2, 520, 8200, 3), np.uint8))
    picture = write_frames(tmp_path / "large", FRAMES[:1]) / "0.png"
    data = picture.read_bytes()
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + data[24:29]
    picture.write_bytes(data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:])
    _, rows = score(long, wide, picture.parent)
    assert ["limit" in reason for reason in rows["reason"]] == [True] * 3


def test_a_manifest_past_the_limit_is_refused_unread(tmp_path, command):
    with (tmp_path / "m.csv").open("wb") as sparse:
        sparse.truncate(manifest.MAX_BYTES + 1)
    status, printed = command("score", "--manifest", tmp_path / "m.csv", "-m", FLICKER)
    assert (status, "larger than 200 MB" in printed) == (2, True)
