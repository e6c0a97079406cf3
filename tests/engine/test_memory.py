import os
import subprocess
import sys

import numpy as np
import pytest

import kinemetric
from support.vbench import LIGHT
from support.videos import panning, write_video


def peak_memory(folder, count):
    scene = panning(1, height=720, width=1280 + 3 * count, speed=0)[0]
    frames = (np.ascontiguousarray(scene[:, 3 * i : 3 * i + 1280]) for i in range(count))
    video = write_video(folder / f"{count}.mp4", frames, fps=24)
    metrics = ",".join(LIGHT)
    out = folder / f"out{count}"
    arguments = ["score", video, "--metrics", metrics, "--out", out, "--no-progress"]
    # A small go-between, since a child starts out with its parent's peak.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = subprocess.check_output(
        [sys.executable, "-c", measure, sys.executable, "-m", "support.tiny", *arguments],
        env=os.environ | {"KINEMETRIC_CACHE": str(folder / f"cache{count}")},
    )
    assert set(kinemetric.load(out).scores["status"]) == {"ok"}
    return int(peak)


@pytest.mark.slow
def test_memory_is_flat_in_video_length(tmp_path):
    short, long = peak_memory(tmp_path, 600), peak_memory(tmp_path, 6000)
    print(f"peak memory: {short} KiB on 600 frames, {long} KiB on 6,000")
    assert long <= 1.2 * short
