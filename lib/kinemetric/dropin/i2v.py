"""`kinemetric.VBenchI2V`, which takes the arguments of `vbench2_beta_i2v`'s class."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from kinemetric.dropin.vbench import VBench
from kinemetric.errors import SetupError
from kinemetric.inputs.collect import PathLike
from kinemetric.inputs.folders import absolute
from kinemetric.inputs.task import Task
from kinemetric.result import Result
from kinemetric.suites.metric import Metric, official_name
from kinemetric.suites.registry import METRICS, select_in_suite
from kinemetric.suites.vbench.layout import Selection
from kinemetric.suites.vbench_i2v import inputs
from kinemetric.suites.vbench_i2v.camera import MOTIONS
from kinemetric.suites.vbench_i2v.dimensions import CAMERA, COMPANIONS, DIMENSIONS, I2V, IMAGED


class VBenchI2V(VBench):
    LENGTH_RULE = False
    _ratio = ""

    def build_full_dimension_list(self) -> list[str]:
        return list(DIMENSIONS)

    def evaluate(  # type: ignore[override]
        self,
        videos_path: PathLike | None,
        name: str,
        dimension_list: Sequence[str] | None = None,
        custom_image_folder: PathLike | None = None,
        mode: str = "vbench_standard",
        local: bool = False,
        read_frame: bool = False,
        resolution: str | None = None,
        *,
        image_folder: PathLike | None = None,
        **others: Any,
    ) -> Result:
        """As `VBench.evaluate`, with no static filter, since VBench-I2V has none.

        `image_folder` holds the benchmark's images, of which those cropped to `resolution` are
        used. By default it is VBench's own place for them, and the crops are those of 1-1.
        """
        if mode not in ("vbench_standard", "custom_input"):
            raise SetupError(f"The mode must be vbench_standard or custom_input, not {mode!r}")
        own = mode == "custom_input"
        if image_folder if own else custom_image_folder:
            raise SetupError(
                "custom_image_folder is for the mode custom_input, and image_folder for "
                "vbench_standard"
            )

        def complete(selection: Selection) -> None:
            inputs.give_cameras(selection.tasks, bool(dimension_list) or not own)
            if not own:
                inputs.give_crops(selection, absolute(image_folder or inputs.CROPS), bench._ratio)
            elif custom_image_folder:
                inputs.give_own_images(selection, absolute(custom_image_folder))
            elif dimension_list and not others.get("manifest") and selection.tasks[0].only & IMAGED:
                raise SetupError("Name the folder of the videos' images with custom_image_folder")
            for place, (brief, tasks) in enumerate(selection.briefs):
                if own and "image" in tasks[0].others:
                    entry = {"custom_image_path": str(tasks[0].others["image"].path)}
                    selection.briefs[place] = replace(brief, entry=entry), tasks

        others["static_filter"] = False
        prompts = self.full_info_dir or (None if own else inputs.PROMPT_FILE.fetch())
        bench = replace(self, full_info_dir=prompts)
        bench._ratio = "" if own else inputs.ratio_named(resolution or "1-1")
        return VBench.evaluate(
            bench,
            videos_path,
            name,
            dimension_list=dimension_list,
            read_frame=read_frame,
            mode=mode,
            complete=complete,
            **others,
        )

    def _metrics(self, names: Sequence[str] | None, filtered: bool) -> dict[str, list[Metric]]:
        asked = names if isinstance(names, str) else ",".join(names or DIMENSIONS)
        metrics: dict[str, list[Metric]] = {}
        for name in dict.fromkeys(asked.lower().replace(",", " ").split()):
            if (dimension := official_name(name.rpartition(".")[2])) not in DIMENSIONS:
                raise SetupError(f"The dimensions are {', '.join(DIMENSIONS)}, and not {name}")
            if dimension in metrics:
                raise SetupError(f"Ask for {dimension} in one form at a time")
            if dimension in I2V:
                (metric,) = select_in_suite("vbench_i2v", name, self.networks)
                twin = METRICS.get(metric.name.replace(dimension, COMPANIONS.get(dimension, "-")))
                fixed = {"ratio": self._ratio} if self._ratio and dimension in IMAGED else {}
                metrics[dimension] = [replace(m, fixed=fixed) for m in (metric, twin) if m]
            else:
                metrics |= super()._metrics([name], filtered)
        return metrics

    def _results(self, result: Result, tasks: list[Task], paths: dict[str, str]) -> dict[str, Any]:
        named, results = {task.video: task for task in tasks}, {}
        seen = defaultdict(list)
        for video, metric, term in result.terms[["video", "metric", "term"]].to_numpy():
            seen[video, metric].append(term)
        for metric, rows in result.scores.query("status == 'ok'").groupby("metric", sort=False):
            if (dimension := official_name(key := str(metric).partition(".")[2])) not in I2V:
                continue
            records, kinds = [], defaultdict(list)
            for video, value in rows[["video", "value"]].to_numpy():
                record = {"video_path": paths[video], "video_results": value}
                if dimension == CAMERA:
                    kinds[target := named[video].targets["camera"]].append(value)
                    record |= {"prompt_type": target, "predict_type": seen[video, metric]}
                else:
                    record = {"image_path": str(named[video].others["image"].path)} | record
                records.append(record)
            means = {kind: fmean(kinds[kind]) if kinds[kind] else None for kind in MOTIONS}
            results[key] = [fmean(rows["value"]), *[means] * (dimension == CAMERA), records]
        return results | super()._results(result, tasks, paths)
