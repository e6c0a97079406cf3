import hashlib
import http.server
import threading

import av
import cv2
import numpy as np
import pytest
from PIL import Image

import kinemetric
from kinemetric.book.footage import read_frames
from kinemetric.errors import VideoError
from kinemetric.video.clip import VideoInfo
from kinemetric.video.file import VideoFile
from support import reference
from support.videos import carphone, panning, write_video


@pytest.mark.parametrize("name", reference.NAMES)
def test_pixels_equal_decords(name):
    facts, path = reference.CLIPS["clips"][name], reference.clip(name)
    assert VideoFile(path).probe().fps == pytest.approx(facts["fps"], abs=1e-3)
    assert hashlib.sha256(read_frames(path)).hexdigest() == facts["rgb_sha256"]


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mkv", "libx264", "yuv420p"),
        ("a.mov", "libx264", "yuv444p10le"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.gif", "gif", "rgb8"),
    ],
)
def test_other_formats_decode_as_in_opencv(tmp_path, name, codec, pixels):
    path = write_video(tmp_path / name, carphone()[:12], 10, codec, pixels)
    capture = cv2.VideoCapture(str(path))
    wanted = np.stack([capture.read()[1][..., ::-1] for _ in range(12)])
    assert np.abs(read_frames(path).astype(int) - wanted).mean() < 1


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_rotation_is_applied_as_opencv_does(tmp_path, degrees):
    path = write_video(tmp_path / "phone.mp4", carphone()[:3], rotation=degrees)
    wanted = cv2.VideoCapture(str(path)).read()[1][..., ::-1]
    assert np.abs(read_frames(path)[0].astype(int) - wanted).mean() < 1


@pytest.mark.parametrize("between_packets", [True, False])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv", "a.gif"])
def test_a_truncated_file_is_not_a_shorter_video(tmp_path, name, between_packets):
    settings = {"a.mp4": {"movflags": "faststart"}, "a.gif": {"codec": "gif", "pixels": "rgb8"}}
    path = write_video(tmp_path / name, carphone()[:48], **settings.get(name, {}))
    assert len(read_frames(path)) == 48
    with av.open(str(path)) as container:
        packet = list(container.demux())[30]
    path.write_bytes(path.read_bytes()[: packet.pos + (0 if between_packets else packet.size // 2)])
    with pytest.raises(VideoError, match=r"cut short|damaged"):
        read_frames(path)


@pytest.mark.parametrize("restart_clock", [False, True])
def test_a_cut_at_an_open_keyframe_keeps_the_frames_that_decode(tmp_path, restart_clock):
    whole, cut = tmp_path / "whole.mkv", tmp_path / "cut.mkv"
    with av.open(str(whole), "w") as container:
        settings = {"x264-params": "open-gop=1:keyint=10:b-adapt=0:scenecut=0"}
        stream = container.add_stream("libx264", 8, settings, width=176, height=144)
        for frame in [*map(av.VideoFrame.from_ndarray, carphone()[:30]), None]:
            container.mux(stream.encode(frame))
    unshifted = {"avoid_negative_ts": "disabled"}
    with av.open(str(whole)) as source, av.open(str(cut), "w", options=unshifted) as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        packets = packets[[i for i, packet in enumerate(packets) if packet.is_keyframe][1] :]
        start = packets[0].pts * restart_clock
        for packet in packets:
            packet.stream, packet.pts, packet.dts = stream, packet.pts - start, packet.dts - start
            target.mux(packet)
    assert len(packets) > 20
    assert np.array_equal(read_frames(cut), read_frames(whole)[10:])


def test_a_tag_that_is_not_utf_8_does_not_matter(tmp_path):
    path = write_video(tmp_path / "a.mp4", panning(3))
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert len(read_frames(path)) == 3


def test_damage_inside_a_file_is_not_concealed(tmp_path):
    path = write_video(tmp_path / "a.mp4", carphone()[:48])
    with av.open(str(path)) as container:
        packet = next(container.demux())
    data = bytearray(path.read_bytes())
    start = packet.pos + packet.size // 2
    data[start : start + 400] = np.random.default_rng(0).bytes(400)
    path.write_bytes(data)
    with pytest.raises(VideoError, match="damaged"):
        read_frames(path)


def test_a_playlist_cannot_make_the_decoder_open_anything(tmp_path):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    write_video(tmp_path / "other.mp4", panning(4))
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.ts"
        for name, text in {
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n",
            "a.mp4": "ffconcat version 1.0\nfile other.mp4\n",
        }.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(VideoError, match="not a video"):
                VideoFile(tmp_path / name).probe()
        server.shutdown()
    assert not asked


@pytest.mark.parametrize("facts", [(10**6, 64, 64), (9, 8000, 9000), (9, 16, 4000)])
def test_videos_past_a_limit_are_refused(facts):
    with pytest.raises(VideoError, match="limit"):
        VideoInfo(*facts, fps=8)


def test_a_gif_without_timing_has_all_its_frames(tmp_path):
    first, *rest = (Image.fromarray(frame).quantize() for frame in panning(5))
    scores = []
    for name, timing in {"timed.gif": {"duration": 100}, "untimed.gif": {}}.items():
        first.save(tmp_path / name, save_all=True, append_images=rest, optimize=False, **timing)
        scores.append(
            kinemetric.score(tmp_path / name, "vbench.temporal_flickering").scores["value"][0]
        )
    assert 0.5 < scores[0] == scores[1] < 1
