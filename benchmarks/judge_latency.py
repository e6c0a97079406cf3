"""One generator's colour dimension through the command, against a judge that takes 200 ms."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from kinemetric.book.footage import read_frames, scikit_video
from kinemetric.suites.videobench.prompts import SAMPLES, suite_prompts
from support import judge
from support.videos import write_video

LATENCY = 0.2
FRAMES = 49


def timed(folder: Path, name: str, server: judge.Server, *flags: str) -> pd.DataFrame:
    command = [sys.executable, "-m", "kinemetric", "videobench", "--dimension=color", *flags]
    command += ["--rubric=portable", "--videos-path=videos", f"--output-dir={name}"]
    settings = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": judge.KEY}
    environment = os.environ | settings | {"KINEMETRIC_CACHE": str(folder / f"{name} cache")}
    for label in (name, "again"):
        before, start = server.received, time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        seconds, calls = time.perf_counter() - start, server.received - before
        print(f"{label}: {seconds:.1f} s, {calls} calls")
        server.requests.clear()
    return pd.read_csv(folder / name / "scores.csv")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, judge.serving() as server:
        folder, footage = Path(scratch), read_frames(scikit_video("bikes"))
        names = [f"{p}_{n}.mp4" for p in suite_prompts()["color"] for n in range(SAMPLES)]
        for number, name in enumerate(names):
            # Each is another stretch or crop, since equal videos would share their calls.
            shift, start = divmod(number, len(footage) - FRAMES)
            clip = footage[start : start + FRAMES, :, 16 * shift :]
            write_video(folder / "videos/color/model" / name, clip)
        server.latency = LATENCY
        together = timed(folder, "by default", server)
        if not together.equals(timed(folder, "one by one", server, "--concurrency=1")):
            sys.exit("The scores differ")


main()
