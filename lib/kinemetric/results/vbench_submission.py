"""The leaderboard's zip archive, and what keeps results from standing on it."""

import functools
import io
import json
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping

from kinemetric.remote import RemoteFile
from kinemetric.results.runs import parts
from kinemetric.results.vbench_files import RESULTS
from kinemetric.results.vbench_readings import Reading
from kinemetric.suites.vbench.dimensions import LONG_FROM_SECONDS, SLOW_SUITES, VIDEOS_PER_PROMPT
from kinemetric.suites.vbench.layout import FLICKERING
from kinemetric.suites.vbench.prompts import read_briefs
from kinemetric.suites.vbench_boards import TEXT_TO_VIDEO, Board, board_of

Readings = Mapping[str, Reading]


def counted(readings: Readings) -> Readings:
    """Flickering makes the script for the I2V totals fail."""
    return {name: each for name, each in readings.items() if name in board_of(readings).columns}


def faults(readings: Readings) -> Iterator[str]:
    board = board_of(readings)
    if lacking := [name for name in board.columns if name not in readings]:
        yield f"It lacks {', '.join(lacking)}, which the leaderboard would count as 0."
    if stand_ins := [reading.key for reading in readings.values() if "~" in reading.key]:
        yield f"The leaderboard takes no stand-ins: {', '.join(stand_ins)}."
    for name, reading in readings.items():
        if others := {prompt for prompt, _ in reading.listed} - set(_prompts(board.prompts, name)):
            yield f"{name} has prompts that are not the benchmark's, such as {min(others)!r}."
        yield from unusual(name, reading, board)
    if board is TEXT_TO_VIDEO:
        yield from dict.fromkeys(fault for each in readings.values() for fault in _lengths(each))


def gaps(readings: Readings) -> Iterator[str]:
    """Colour and flickering leave videos out by definition, so theirs need only have been given."""
    for name, reading in readings.items():
        scored = set(zip(reading.videos["prompt"], reading.videos["video"], strict=True))
        given = reading.listed if name in ("color", FLICKERING) else scored
        counts = Counter(prompt for prompt, _ in given)
        prompts = _prompts(board_of(readings).prompts, name)
        # Under Long, one video may hold all the static clips that a prompt needs.
        each = 1 if reading.long and name == FLICKERING else VIDEOS_PER_PROMPT
        if (found := sum(min(counts[prompt], each) for prompt in prompts)) < each * len(prompts):
            yield f"{name} lists {found} of its {each * len(prompts)} videos."


def archive(readings: Readings) -> bytes:
    results = {reading.key: reading.stored for reading in readings.values()}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        # Undated, so that the same results give the same bytes.
        member = zipfile.ZipInfo(f"results{RESULTS}")
        file.writestr(member, json.dumps(results, indent=4), zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _lengths(reading: Reading) -> Iterator[str]:
    if seconds := reading.run.get("seconds"):
        if reading.long and seconds[0] < LONG_FROM_SECONDS:
            yield f"A video lasts {seconds[0]:.2f} s. Under {LONG_FROM_SECONDS} s, drop --long."
        if not reading.long and seconds[1] >= LONG_FROM_SECONDS:
            yield f"A video lasts {seconds[1]:.2f} s. From {LONG_FROM_SECONDS} s on, use --long."


def unusual(name: str, reading: Reading, board: Board) -> Iterator[str]:
    """Settings that are not the leaderboard's, as far as a signature of ours tells."""
    described = reading.run.get("metrics", {}).items()
    signatures = [facts["signature"] for key, facts in described if key.endswith(f".{name}")]
    if name not in board.columns or not (given := parts("".join(signatures))):
        return
    if name == FLICKERING and given["networks"] == "none":
        yield "Flickering was scored without the static filter."
    slow = board.columns[name].folder in SLOW_SUITES
    allowed = {
        "imaging_mode": ["longer"],
        # Two prompts on style are in the overall suite too.
        "clip_seconds": ["10"] if slow else ["2", "2/10"],
        "branches": ["0.5+0.5 dinov2" if name == "subject_consistency" else "0.5+0.5 dreamsim"],
        "static_clips": [str(VIDEOS_PER_PROMPT)],
        "scenes": [],
        "mapping": [],
    }
    for key in (key for key in allowed if key in given and given[key] not in allowed[key]):
        yield f"{name} was scored with {key} {given[key]}, which is not the leaderboard's setting."


@functools.cache
def _prompts(file: RemoteFile, dimension: str) -> list[str]:
    briefs = read_briefs(file.fetch())
    return list(dict.fromkeys(brief.prompt for brief in briefs if dimension in brief.dimensions))
