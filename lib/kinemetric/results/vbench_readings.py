"""Reading VBench's result files, ours or upstream's: one file, a folder or a leaderboard zip."""

import math
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.results.files import stored_run
from kinemetric.results.vbench_files import INFO, RESULTS, TABLES
from kinemetric.suites.metric import official_name
from kinemetric.suites.vbench.dimensions import SEMANTIC
from kinemetric.suites.vbench.layout import split_name
from kinemetric.suites.vbench.prompts import read_json
from kinemetric.suites.vbench_boards import DIMENSIONS, IMAGE_TO_VIDEO, board_of

Document = Any
"""A `Path`, on the disk or in a zip archive."""


@dataclass(frozen=True)
class Reading:
    """One dimension of one model."""

    key: str
    value: float
    origin: str
    stored: Any
    """As the file has it."""
    videos: pd.DataFrame
    """`prompt`, `video`, `value` and `weight`, for each video or clip that the file lists."""
    listed: set[tuple[str, str]]
    """The prompt and name of each video that was given, with a value or not, as far as is known."""
    long: bool
    folder: str
    """Where its videos lay, less any folders of VBench's own naming."""
    run: Mapping[str, Any]
    """Our `run.json`, where it lies beside the file."""


def read_results(path: Path) -> dict[str, Reading]:
    """By dimension."""
    readings: dict[str, Reading] = {}
    try:
        for document in _documents(path):
            for reading in _readings(document):
                first = readings.setdefault(dimension := official_name(reading.key), reading)
                if (first.key, first.value) != (reading.key, reading.value):
                    raise SetupError(
                        f"{first.origin} and {reading.origin} have different scores for "
                        f"{dimension}. Move the one that does not count."
                    )
    except zipfile.BadZipFile as error:
        raise SetupError(f"{path} cannot be read as a zip archive: {error}") from error
    if not readings:
        raise SetupError(f"{path} holds no score that enters a total. Trustworthiness has none.")
    if board_of(readings) is IMAGE_TO_VIDEO and (odd := SEMANTIC.keys() & readings.keys()):
        raise SetupError(f"{path} holds results of VBench-I2V and, with {min(odd)}, of VBench")
    if len({reading.long for reading in readings.values()}) > 1:
        raise SetupError(f"{path} holds results of VBench and of VBench-Long. Keep them apart.")
    return {name: readings[name] for name in DIMENSIONS if name in readings}


def _documents(path: Path) -> Iterator[Document]:
    """As the leaderboard reads them: at the top, and one folder down."""
    if not path.exists():
        raise SetupError(f"{path} does not exist")
    if path.suffix.lower() == ".json":
        yield path
    elif path.is_dir():
        yield from _within(path, 1)
    else:
        with zipfile.ZipFile(path) as archive:
            yield from _within(zipfile.Path(archive), 1)


def _within(folder: Document, depth: int) -> Iterator[Document]:
    for child in sorted(folder.iterdir(), key=str):
        if child.name.startswith((".", "__")):
            continue
        if child.is_dir() and depth:
            yield from _within(child, depth - 1)
        elif child.is_file() and child.name.lower().endswith(".json"):
            yield child


def _readings(document: Document) -> Iterator[Reading]:
    if not isinstance(results := read_json(document), dict):
        return
    name = document.name.removesuffix(RESULTS)
    info = document.parent / f"{name}{INFO}"
    entries = read_json(info) if info.exists() else []
    run = stored_run(document.parent / TABLES / name) if isinstance(document, Path) else {}
    for key, stored in results.items():
        if (dimension := official_name(key := key.replace(" ", "_"))) not in DIMENSIONS:
            continue
        try:
            if not math.isfinite(value := float(stored[0])) or abs(value) > 1:
                raise ValueError(f"its score is {stored[0]}, which is not between -1 and 1")
            own = (entry for entry in entries if dimension in entry["dimension"])
            prompts = {path: entry["prompt_en"] for entry in own for path in entry["video_list"]}
            records = next((each for each in stored[1:] if isinstance(each, list)), [])
            long = any(each["video_path"].count("split_clip") for each in records[:1])
            long |= len(stored) > 2 and isinstance(stored[1], list)
            videos = _videos(records, prompts, long)
            folder = "".join(_folder(each["video_path"]) for each in records[:1])
            listed = {(prompt, _source(path)) for path, prompt in prompts.items()}
        except (LookupError, TypeError, ValueError, OverflowError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise SetupError(f"{document}: {key} is not [score, videos]: {cause}") from error
        if dimension == "imaging_quality":
            videos["value"] /= 100
        listed = listed or set(zip(videos["prompt"], videos["video"], strict=True))
        yield Reading(key, value, str(document), stored, videos, listed, long, folder, run)


def _videos(records: list[Any], prompts: Mapping[str, str], long: bool) -> pd.DataFrame:
    named = {_source(path): prompt for path, prompt in prompts.items()}
    rows = []
    for record in records:
        video = _source(path := record["video_path"])
        prompt = prompts.get(path) or named.get(video) or split_name(video)[0]
        weight = record.get("cnt_per_video") or len(record.get("frame_results", [])) or 1
        rows.append((prompt, video, record["video_results"], 1 if long else weight))
    kinds = {"prompt": str, "video": str, "value": float, "weight": float}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _folder(path: str) -> str:
    own = (
        *DIMENSIONS,
        "split_clip",
        "filter_results",
        "filtered_videos",
        "temporal_filtered_cilps",
    )
    return "/".join(
        takewhile(lambda part: part not in own, path.replace("\\", "/").split("/")[:-1])
    )


def _source(path: str) -> str:
    """A video's name. VBench-Long adds a clip's number to it, and perhaps a scene's."""
    name = PureWindowsPath(path).stem
    is_clip = "split_clip" in path or "filtered_clips" in path
    return re.sub(r"(-Scene-\d+)?_(\d+|full)$", "", name) if is_clip else name
