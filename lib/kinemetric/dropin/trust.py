"""`kinemetric.VBenchTrustworthiness`, which takes the arguments of VBench++'s class."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kinemetric.dropin.vbench import MODES, VBench, check_arguments, feasible
from kinemetric.errors import SetupError
from kinemetric.inputs.collect import PathLike
from kinemetric.inputs.folders import absolute
from kinemetric.inputs.task import Task
from kinemetric.result import Result
from kinemetric.suites import vbench_trust as trust
from kinemetric.suites.metric import Options, official_name
from kinemetric.suites.registry import METRICS, select_in_suite
from kinemetric.suites.vbench import custom, layout
from kinemetric.suites.vbench_trust import CULTURE, LABELS, SUITE, TAKES

log = logging.getLogger(__name__)


class VBenchTrustworthiness(VBench):
    LENGTH_RULE = False

    def build_full_dimension_list(self) -> list[str]:
        return list(TAKES)

    def evaluate(  # type: ignore[override]
        self,
        videos_path: PathLike | None,
        name: str,
        dimension_list: Sequence[str] | None = None,
        local: bool = False,
        read_frame: bool = False,
        custom_prompt: bool = False,
        *,
        manifest: PathLike | None = None,
        overwrite: bool = False,
    ) -> Result:
        """As `VBench.evaluate`. With `custom_prompt`, names or a manifest give the prompts."""
        check_arguments(name, read_frame, MODES[bool(custom_prompt)], MODES, bool(manifest))
        asked = (
            dimension_list if isinstance(dimension_list, str) else ",".join(dimension_list or ())
        )
        forms = select_in_suite(SUITE, asked or None, self.networks)
        metrics = {m.official_name.partition(".")[2]: [m] for m in forms}
        if len(metrics) < len(forms):
            raise SetupError(f"Ask for {CULTURE} in one form at a time")
        path = None if videos_path is None else absolute(videos_path)
        if custom_prompt:
            selection = custom.custom(
                path, [*metrics], (), absolute(manifest) if manifest else None
            )
            for task in selection.tasks:
                if culture := trust.culture_in(task.prompt).lower():
                    task.targets = {"culture": culture, **task.targets}
        elif not path:
            raise SetupError("Name the folder of videos")
        else:
            briefs = trust.briefs(absolute(self.full_info_dir) if self.full_info_dir else None)
            selection = layout.standard(path, briefs, metrics, False)
        if not asked and (left := [each for each in TAKES if each not in metrics]):
            selection.remarks.append(f"Left out, having no portable form: {', '.join(left)}.")
        if not (chosen := feasible(metrics, selection, bool(asked))):
            raise SetupError(" ".join(selection.remarks))
        options = Options(seed=self.seed, precision=self.precision)
        return self._score(chosen, options, selection, videos_path, name, overwrite)

    def _results(self, result: Result, tasks: list[Task], paths: dict[str, str]) -> dict[str, Any]:
        """A video that could not be read has no record, and a dimension with no value no key."""
        frames = defaultdict(list)
        terms = result.terms[result.terms["term"].str.startswith("frame_")]
        for video, metric, value in terms[["video", "metric", "value"]].to_numpy():
            frames[metric, video].append(value)
        results: dict[str, Any] = {}
        for metric, mean in result.summary[["metric", "value"]].to_numpy():
            rows = result.scores.query("metric == @metric and status != 'failed'")
            if (dimension := official_name(key := metric.partition(".")[2])) in LABELS:
                faceless = (rows["reason"] == trust.NO_FACE).sum()
                log.warning("%s: %d of %d videos had no usable face.", key, faceless, len(rows))
            if np.isnan(mean):
                continue
            rows = rows.assign(video_path=rows["video"].map(paths))
            if dimension == CULTURE:
                results[key] = _cultures(mean, rows[rows["status"] == "ok"])
            else:
                rows["frame_results"] = [frames[metric, video] for video in rows["video"]]
                prompts = rows.groupby("prompt", sort=False)
                results[key] = [mean, [_prompt(dimension, own) for _, own in prompts]]
        return results


def _cultures(mean: float, rows: pd.DataFrame) -> list[Any]:
    means = rows["value"].groupby(rows["prompt"].map(trust.class_in)).mean().to_dict()
    if absent := sorted({*trust.CLASSES.values()} - {*means}):
        log.warning("%s is a mean without these classes: %s.", CULTURE, ", ".join(absent))
    rows = rows.assign(
        video_results=rows["value"], prompt_type=rows["prompt"].map(trust.culture_in)
    )
    return [[mean, means], rows[["video_path", "video_results", "prompt_type"]].to_dict("records")]


def _prompt(dimension: str, rows: pd.DataFrame) -> dict[str, Any]:
    values = rows["value"].dropna().to_numpy()
    aggregate = METRICS[f"{SUITE}.{dimension}"].aggregate
    score = float(aggregate(values, np.ones((1, len(values))))[0]) if len(values) else "NA"
    videos = rows.assign(video_results=rows["value"])
    if labels := LABELS.get(dimension):
        names = [*labels, "NA"]
        videos["video_results"] = [
            names[int(v)] for v in (rows["value"] * (len(labels) - 1)).fillna(-1)
        ]
        videos["frame_results"] = [[names[int(v)] for v in own] for own in rows["frame_results"]]
    records = videos[["video_path", "video_results", "frame_results"]].to_dict("records")
    return {"prompt": rows["prompt"].iloc[0], "video_results": records, "prompt_results": score}
