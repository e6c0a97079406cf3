"""The leaderboard's zip archive, and what keeps results from standing on it."""

import functools
import io
import json
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping

from kinemetric.results.vbench_files import RESULTS
from kinemetric.results.vbench_readings import Reading
from kinemetric.suites.vbench.dimensions import DIMENSIONS, VIDEOS_PER_PROMPT
from kinemetric.suites.vbench.layout import FLICKERING
from kinemetric.suites.vbench.prompts import read_briefs


def faults(readings: Mapping[str, Reading]) -> Iterator[str]:
    if lacking := [name for name in DIMENSIONS if name not in readings]:
        yield f"It lacks {', '.join(lacking)}, which the leaderboard would count as 0."
    if stand_ins := [reading.key for reading in readings.values() if "~" in reading.key]:
        yield f"The leaderboard takes no stand-ins: {', '.join(stand_ins)}."
    for name, reading in readings.items():
        signature = reading.run.get("metrics", {}).get(f"vbench.{name}", {}).get("signature", "")
        if name == FLICKERING and "networks:none" in signature:
            yield "Flickering was scored without the static filter."
        if "imaging_mode:" in signature and "imaging_mode:longer" not in signature:
            yield "Imaging quality was not scored in the mode longer."
        if others := set(reading.listed) - set(_prompts(name)):
            yield f"{name} has prompts that are not the benchmark's, such as {min(others)!r}."


def gaps(readings: Mapping[str, Reading]) -> Iterator[str]:
    """Colour and flickering leave videos out by definition, so theirs need only have been given."""
    for name, reading in readings.items():
        given = reading.listed if name in ("color", FLICKERING) else reading.videos["prompt"]
        counts, prompts = Counter(given), _prompts(name)
        found = sum(min(counts[prompt], VIDEOS_PER_PROMPT) for prompt in prompts)
        if found < VIDEOS_PER_PROMPT * len(prompts):
            yield f"{name} lists {found} of its {VIDEOS_PER_PROMPT * len(prompts)} videos."


def archive(readings: Mapping[str, Reading]) -> bytes:
    results = {reading.key: reading.stored for reading in readings.values()}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        # Undated, so that the same results give the same bytes.
        member = zipfile.ZipInfo(f"results{RESULTS}")
        file.writestr(member, json.dumps(results, indent=4), zipfile.ZIP_DEFLATED)
    return data.getvalue()


@functools.cache
def _prompts(dimension: str) -> list[str]:
    return [brief.prompt for brief in read_briefs() if dimension in brief.dimensions]
