"""Writing VBench's `_eval_results.json` and `_full_info.json`."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from kinemetric.results.tables import Tables
from kinemetric.suites.metric import official_name
from kinemetric.suites.vbench.dimensions import DIMENSIONS
from kinemetric.suites.vbench.layout import Selection
from kinemetric.suites.vbench.sampled import FRAMES

RESULTS, INFO = "_eval_results.json", "_full_info.json"
# Two folders down, where the leaderboard does not take `run.json` for a result file.
TABLES = "kinemetric"


def _counted(value: float, weight: float, frames: list[float]) -> dict[str, object]:
    return {"success_frame_count": round(value * FRAMES), "frame_count": FRAMES}


# From a video's value, weight and frame scores to the keys that upstream adds or changes.
EXTRAS: dict[str, Callable[[float, float, list[float]], dict[str, object]]] = {
    "background_consistency": lambda v, w, _: {"video_sim": v * w, "cnt_per_video": round(w)},
    "dynamic_degree": lambda v, *_: {"video_results": bool(v)},
    "imaging_quality": lambda v, *_: {"video_results": 100 * v},
    **dict.fromkeys(["object_class", "multiple_objects", "scene"], _counted),
    "color": lambda v, *_: {"cur_success_frame_rate": v},
    "spatial_relationship": lambda v, w, frames: {"frame_results": frames},
    "human_action": lambda v, *_: {"video_results": bool(v), "cor_num_per_video": int(v)},
    "appearance_style": lambda v, w, frames: {"frame_results": frames, "cur_sim": frames[-1]},
}


def eval_results(tables: Tables, paths: Mapping[str, str]) -> dict[str, Any]:
    """A stand-in's key carries its `~`. A dimension with no value has no key."""
    terms = defaultdict(list)
    for video, metric, value in tables.terms[["video", "metric", "value"]].to_numpy():
        terms[video, metric].append(value)
    scores = tables.scores[tables.scores["status"] == "ok"]
    results = {}
    for metric, mean in tables.summary.dropna(subset="value")[["metric", "value"]].to_numpy():
        if (dimension := official_name(key := metric.partition(".")[2])) in DIMENSIONS:
            rows = scores.loc[scores["metric"] == metric, ["video", "value", "weight"]].to_numpy()
            extras = EXTRAS.get(dimension)
            records = [
                {"video_path": paths[video], "video_results": value}
                | (extras(value, weight, terms[video, metric]) if extras else {})
                for video, value, weight in rows
            ]
            results[key] = [mean, records]
    return results


def full_info(selection: Selection, tables: Tables, paths: Mapping[str, str]) -> list[Any]:
    read = set(tables.scores["video"])
    return [
        {"prompt_en": brief.prompt, "dimension": brief.dimensions, **brief.entry}
        | {"video_list": [paths[task.video] for task in tasks if task.video in read]}
        for brief, tasks in selection.briefs
    ]
