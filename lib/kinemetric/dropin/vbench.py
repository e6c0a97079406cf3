"""`kinemetric.VBench`, which takes the arguments of the `vbench` package's class."""

import glob
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import torch

from kinemetric.errors import SetupError
from kinemetric.inputs.collect import PathLike
from kinemetric.inputs.folders import absolute
from kinemetric.inputs.task import Task
from kinemetric.judge.settings import Judge
from kinemetric.result import Result
from kinemetric.results import vbench_files as files
from kinemetric.results.ledger import Ledger
from kinemetric.running import Run
from kinemetric.storage import check_writable, write_atomically
from kinemetric.suites.metric import Metric, Options, official_name
from kinemetric.suites.registry import METRICS, select_in_suite
from kinemetric.suites.vbench import custom, layout, static
from kinemetric.suites.vbench.dimensions import (
    COMPANIONS,
    DIMENSIONS,
    LONG_FROM_SECONDS,
    VIDEOS_PER_PROMPT,
)
from kinemetric.suites.vbench.layout import FLICKERING, Selection
from kinemetric.suites.vbench.prompts import read_briefs

log = logging.getLogger(__name__)

MODES = ("vbench_standard", "custom_input", "vbench_category")


@dataclass
class VBench:
    """Without `full_info_dir`, the benchmark's own file of prompts is fetched."""

    SUITE: ClassVar[str] = "vbench"
    LENGTH_RULE: ClassVar[bool] = True
    device: str | torch.device = "auto"
    full_info_dir: PathLike | None = None
    output_path: PathLike = "evaluation_results"
    _: KW_ONLY
    networks: str = "official"
    precision: str = "fp32"
    workers: int = 1
    scheduler: str | None = None
    seed: int = 0
    cache: bool = True
    progress: bool = True

    def build_full_dimension_list(self) -> list[str]:
        return list(DIMENSIONS)

    def evaluate(
        self,
        videos_path: PathLike | None,
        name: str,
        prompt_list: custom.Prompts = (),
        dimension_list: Sequence[str] | None = None,
        local: bool = False,
        read_frame: bool = False,
        mode: str = "vbench_standard",
        *,
        category: str | None = None,
        imaging_quality_preprocessing_mode: str = "longer",
        special_str: str = "",
        verbose: bool = False,
        manifest: PathLike | None = None,
        static_filter: bool = True,
        overwrite: bool = False,
        complete: Callable[[Selection], None] = lambda selection: None,
        **unused: object,
    ) -> Result:
        """Write `<name>_eval_results.json` and `<name>_full_info.json`, and return the tables.

        `local` and `verbose` change nothing. The last four named ones are Kinemetric's own, and
        `complete` is for a subclass to give the videos that were found what else they need.
        """
        if unused:  # Upstream takes any keyword, and scripts pass some that it no longer reads.
            log.warning("These arguments change nothing: %s", ", ".join(unused))
        check_arguments(name, read_frame, mode, MODES, bool(prompt_list or manifest))
        options = Options(
            seed=self.seed,
            precision=self.precision,
            imaging_mode=str(imaging_quality_preprocessing_mode),
        )
        filtered = static_filter and mode == "vbench_standard"
        metrics = self._metrics(dimension_list, filtered)
        path = None if videos_path is None else absolute(videos_path)
        if mode == "custom_input":
            listed = absolute(manifest) if manifest else None
            selection = custom.custom(path, list(metrics), prompt_list, listed)
        elif not path:
            raise SetupError("Name the folder of videos")
        elif mode == "vbench_category":
            selection = custom.category(path, list(metrics), category)
        else:
            briefs = read_briefs(absolute(self.full_info_dir) if self.full_info_dir else None)
            selection = layout.standard(path, briefs, metrics, filtered, special_str)
        complete(selection)
        chosen = feasible(metrics, selection, bool(dimension_list))
        return self._score(chosen, options, selection, videos_path, name, overwrite)

    def _metrics(self, names: Sequence[str] | None, filtered: bool) -> dict[str, list[Metric]]:
        """By dimension: its metric, and any companion, which reads the same signals."""
        asked = names if isinstance(names, str) else ",".join(names or DIMENSIONS)
        metrics = {}
        for metric in select_in_suite(self.SUITE, asked, self.networks):
            dimension = official_name(short := metric.name.removeprefix(f"{self.SUITE}."))
            if dimension not in DIMENSIONS:
                raise SetupError(f"{short} is no dimension. It comes with the one that it mends.")
            if dimension in metrics:
                raise SetupError(f"Ask for {dimension} in one form at a time")
            twin = METRICS.get(metric.name.replace(dimension, COMPANIONS.get(dimension, "none")))
            if filtered and dimension == FLICKERING:
                metric = static.filtered(metric, self.networks)
            metrics[dimension] = [metric, twin] if twin else [metric]
        return metrics

    def _score(
        self,
        metrics: dict[str, list[Metric]],
        options: Options,
        selection: Selection,
        typed: PathLike | None,
        name: str,
        overwrite: bool,
    ) -> Result:
        check_writable(folder := absolute(self.output_path))
        ledger, tables = Ledger(folder), folder / files.TABLES / name
        if not overwrite:
            ledger.check_replaceable(glob.escape(name) + end for end in (files.RESULTS, files.INFO))
        for line in selection.remarks:
            log.warning("%s", line)
        if len(selection.missing) > layout.MISSING_SHOWN:
            write_atomically(tables / "missing.txt", "\n".join(selection.missing) + "\n")
            log.warning("All that are missing: %s", tables / "missing.txt")
        tasks = [
            replace(
                task, only=frozenset(m.name for d in task.only & {*metrics} for m in metrics[d])
            )
            for task in selection.tasks
        ]
        told = partial(_check_lengths, self.SUITE) if self.LENGTH_RULE else None
        every = [replace(metric, on_lengths=told) for own in metrics.values() for metric in own]
        where = self.device, self.cache, self.progress, self.workers, self.scheduler
        run = Run(every, options, Judge(), self.networks, *where)
        result = run.score(
            tasks, tables, overwrite, remarks=selection.remarks[: bool(selection.missing)]
        )
        paths = {task.video: _as_typed(task, typed) for task in tasks}
        ledger.write(
            {
                name + files.INFO: files.full_info(selection, result, paths),
                name + files.RESULTS: self._results(result, tasks, paths),
            }
        )
        if shortfall := few_static(result):
            log.warning("%s", shortfall)
        return result

    def _results(self, result: Result, tasks: list[Task], paths: dict[str, str]) -> dict[str, Any]:
        return files.eval_results(result, paths)


def check_arguments(
    name: str, read_frame: bool, mode: str, modes: Sequence[str], own_prompts: bool
) -> None:
    """The second of `modes` is the one for a user's own prompts."""
    if read_frame:
        raise SetupError("Leave out read_frame: the standard mode takes folders of frames too")
    if not name or Path(name).name != name:
        raise SetupError(f"The name must be a file's name, not {name!r}")
    if mode not in modes:
        raise SetupError(f"The mode must be one of {', '.join(modes)}, not {mode!r}")
    if own_prompts and mode != modes[1]:
        raise SetupError(f"Your own prompts, or a manifest, need the mode {modes[1]}")


def _check_lengths(suite: str, seconds: Sequence[float]) -> None:
    long = sum(each >= LONG_FROM_SECONDS for each in seconds)
    count, side, wanted = {
        "vbench": (long, f"{LONG_FROM_SECONDS} s or more", "VBench-Long (--long)"),
        "vbench_long": (len(seconds) - long, f"under {LONG_FROM_SECONDS} s", "VBench, not Long"),
    }[suite]
    if count:
        text = "Videos that last %s: %d of %d. The leaderboard scores these with %s."
        log.warning(text, side, count, len(seconds), wanted)


def few_static(result: Result) -> str:
    scores = result.scores[result.scores["metric"].str.startswith(f"vbench.{FLICKERING}")]
    moving = scores["prompt"].isin(scores.loc[scores["reason"] == static.MOVES, "prompt"])
    counts = (scores["status"] == "ok")[moving].groupby(scores["prompt"]).sum()
    if not len(few := counts[counts < VIDEOS_PER_PROMPT]):
        return ""
    return (
        f"Prompts with fewer than {VIDEOS_PER_PROMPT} static videos: {len(few)}, such as "
        f"{few.index[0]!r}. VBench asks for 25 videos of each flickering prompt."
    )


def feasible(
    metrics: dict[str, list[Metric]], selection: Selection, named: bool
) -> dict[str, list[Metric]]:
    """Those that some video is for. One that was asked for by name is never left out."""
    kept, tasks = {}, selection.tasks
    for dimension, own in metrics.items():
        its = [task for task in tasks if dimension in task.only]
        if any(task.given.issuperset(own[0].needs) for task in its):
            kept[dimension] = own
        elif named and its:
            raise SetupError(
                f"{dimension} needs each video's {' and '.join(own[0].needs)}. Give that in a "
                "manifest, in the mode custom_input."
            )
    if left_out := [dimension for dimension in metrics if dimension not in kept]:
        selection.remarks.append(f"No video is for {', '.join(left_out)}, so these are left out.")
    return kept


def _as_typed(task: Task, typed: PathLike | None) -> str:
    if typed is None or task.path == absolute(typed):
        return str(typed or task.path)
    return os.path.join(typed, task.video)  # noqa: PTH118
