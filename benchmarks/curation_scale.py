"""`kinemetric curate` on five minutes of footage and on an hour, beside decoding alone.

    PYTHONPATH=tests OMP_NUM_THREADS=1 python benchmarks/curation_scale.py CLIP CLIP...

The clips are single shots from one encoder, and neighbours in the list show different scenes.
Only stretches of four seconds are written, since encoding would take most of the time.
"""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from kinemetric.video.file import VideoFile
from support.curation import cost, join_by_copy

with tempfile.TemporaryDirectory() as folder:
    for minutes in (5, 60):
        video, out = Path(folder, f"{minutes}.mp4"), Path(folder, str(minutes))
        joins = join_by_copy(video, sys.argv[1:], 60 * minutes)
        info = VideoFile(video).probe()
        start = time.process_time()
        # No frame is wanted, so none is even converted to RGB.
        list(VideoFile(video).frames(info, ()))
        decoding = time.process_time() - start
        spent = cost(video, out, "--min-seconds=4")
        clips, dropped = (pd.read_csv(out / f"{name}.csv") for name in ("manifest", "dropped"))
        starts = {*clips["first_frame"], *dropped["first_frame"]} - {0}
        print(f"{minutes} minutes, {info.frames} frames: decoding {decoding:.1f}, {spent}")
        print(f"  {len(starts & {*joins})} of {len(joins)} joins found at their frame,", end=" ")
        print(f"{len(starts - {*joins})} other cuts; {len(clips)} clips written", flush=True)
