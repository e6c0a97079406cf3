"""Long footage made without encoding, and what curating it costs.

`python -m support.curation ARGS` runs the command, and prints the CPU seconds of its stages.
"""

import json
import os
import random
import resource
import subprocess
import sys
import time

import av


def join_by_copy(path, clips, seconds):
    """The clips must come from one encoder. Each is cut off at a seeded place, so few are alike."""
    choose, joins, written = random.Random(0), [], 0
    with av.open(str(path), "w") as target:
        with av.open(str(clips[0])) as first:
            stream = target.add_stream_from_template(first.streams.video[0])
            rate = first.streams.video[0].average_rate
        while written < seconds * rate:
            with av.open(str(clips[len(joins) % len(clips)])) as clip:
                packets = [packet for packet in clip.demux(video=0) if packet.size]
                tick = packets[0].duration
                # Where no frame is missing from the order of display.
                whole = [
                    count
                    for count in range(20, len(packets) + 1)
                    if max(packet.pts for packet in packets[:count]) == (count - 1) * tick
                ]
                for packet in packets[: (count := choose.choice(whole))]:
                    packet.pts += written * tick
                    packet.dts += written * tick
                    packet.stream = stream
                    target.mux(packet)
            joins.append(written := written + count)
    return joins[:-1]


def cost(video, out, *flags):
    """Peak memory in MiB, and CPU seconds by stage."""
    command = [sys.executable, "-m", "support.curation", "curate", video, "--out", out, *flags]
    # A small go-between, since a child starts out with its parent's peak.
    between = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
    printed = subprocess.check_output(
        [sys.executable, "-c", between, *command, "--networks=portable", "--no-progress"],
        env=os.environ | {"KINEMETRIC_CACHE": f"{out}-cache"},
    )
    return json.loads(printed.splitlines()[-1])


if __name__ == "__main__":
    from kinemetric.cli import main
    from kinemetric.curation.stages import Stages

    spent = {}

    def timed(method, name, gather=lambda made: made):
        def run(self, first, *more):
            start = time.process_time()
            made = gather(method(self, first, *more))
            spent[name or first.name] = round(time.process_time() - start, 1)
            return made

        return run

    Stages._measure = timed(Stages._measure, "", list)
    for name in ("find", "write", "describe"):
        setattr(Stages, name, timed(getattr(Stages, name), name))
    try:
        main()
    finally:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(json.dumps({"peak": round(peak), **spent}))
