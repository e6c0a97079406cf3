import os
import subprocess
import sys

import av
import numpy as np
import pytest

import kinemetric
from kinemetric.suites.vbench_long import TABLES
from support import reference
from support.vbench import LIGHT
from support.videos import panning, write_video


def peak_memory(folder, count):
    scene = panning(1, height=720, width=1280 + 3 * count, speed=0)[0]
    frames = (np.ascontiguousarray(scene[:, 3 * i : 3 * i + 1280]) for i in range(count))
    video = write_video(folder / f"{count}.mp4", frames, fps=24)
    return peak_of(video, "--metrics", ",".join(LIGHT))


def peak_under_long(folder, minutes, fps):
    """A 720p video of ten seconds, repeated without encoding it again."""
    piece = write_video(folder / "piece.mp4", panning(10 * fps, 0, 720, 1280, 0), fps)
    with av.open(video := folder / f"{minutes}.mp4", "w") as whole:
        for turn in range(6 * minutes):
            with av.open(piece) as part:
                if not turn:
                    stream = whole.add_stream_from_template(part.streams.video[0])
                for packet in filter(lambda packet: packet.size, part.demux()):
                    later = int(10 * turn / packet.time_base)
                    packet.pts, packet.dts = packet.pts + later, packet.dts + later
                    packet.stream = stream
                    whole.mux(packet)
    (manifest := video.with_suffix(".csv")).write_text(f"video,prompt\n{video.name},a pan\n")
    names = "subject_consistency background_consistency temporal_flickering overall_consistency"
    metrics = ",".join(f"vbench_long.{name}" for name in names.split())
    return peak_of(video, "--metrics", metrics, manifest=manifest)


def peak_of(video, *arguments, manifest=None):
    out, given = video.with_suffix(".out"), ["--manifest", manifest] if manifest else [video]
    arguments = ["score", *given, *arguments, "--out", out, "--no-progress"]
    # A small go-between, since a child starts out with its parent's peak.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = subprocess.check_output(
        [sys.executable, "-c", measure, sys.executable, "-m", "support.tiny", *arguments],
        env=os.environ | {"KINEMETRIC_CACHE": str(video.with_suffix(".cache"))},
    )
    assert set(kinemetric.load(out).scores["status"]) == {"ok"}
    return int(peak)


@pytest.mark.slow
def test_memory_is_flat_in_video_length(tmp_path):
    short, long = peak_memory(tmp_path, 600), peak_memory(tmp_path, 6000)
    print(f"peak memory: {short} KiB on 600 frames, {long} KiB on 6,000")
    assert long <= 1.2 * short


@pytest.mark.slow
def test_memory_is_flat_under_vbench_long(tmp_path):
    reference.need(*(table.file for table in TABLES.values()))
    short, long = peak_under_long(tmp_path, 1, fps=1), peak_under_long(tmp_path, 4, fps=1)
    print(f"peak memory: {short} KiB on one minute, {long} KiB on four")
    assert long <= 1.2 * short
