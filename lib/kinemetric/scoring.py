"""`kinemetric.score`, which the command line and the notebooks call too."""

import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from kinemetric.inputs.collect import PathLike, Sources, Videos, collect
from kinemetric.judge.settings import Judge
from kinemetric.result import Result
from kinemetric.running import Run
from kinemetric.suites.metric import Options
from kinemetric.suites.registry import select

log = logging.getLogger(__name__)


def score(
    videos: Videos | None = None,
    metrics: str | Iterable[str] | None = None,
    *,
    manifest: PathLike | None = None,
    networks: str = "official",
    out: PathLike | None = None,
    overwrite: bool = False,
    device: str | torch.device = "auto",
    precision: str = "fp32",
    workers: int = 1,
    scheduler: str | None = None,
    chunks: int = 10,
    weighting: str = "linear",
    fps: float | None = None,
    protocol: str = "65f",
    grid_size: int = 30,
    threshold: float = 0.1,
    size: int | None = None,
    reference: Sources | int = 1649,
    judge: Judge | str | None = None,
    seed: int = 0,
    cache: bool | None = None,
    progress: bool = True,
) -> Result:
    """Score videos. A video that cannot be read gets `failed` rows, and the run goes on.

    Args:
        videos: A video, a folder (one model), an array or tensor, an `Edit`, a list of these,
            or a dictionary from model names to any of these.
        metrics: Names of metrics or suites. By default, a quick set of VBench's dimensions.
        manifest: A CSV, TSV, JSON or JSON Lines file with `video` and, as needed, `model`,
            `prompt`, `source`, `mask`, `reference` and VBench's targets, such as `object`.
        networks: "official" for the papers' checkpoints, or "portable" for quick stand-ins.
        out: A folder for the tables and the report. Without it, no result file is written.
        overwrite: Replace results in `out` that this run does not produce again.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        precision: "mixed" lets a CUDA GPU run DINO and CLIP in float16.
        workers: How many processes measure, each on a GPU of its own; 0 for every GPU.
        scheduler: The address of a Dask scheduler whose workers are to measure.
        chunks: How many chunks VDE cuts a video into.
        weighting: "linear" or "log", VDE's weights for the chunks.
        fps: The frame rate of arrays and frame folders. Without it, none of their frames is
            skipped for dynamic degree.
        protocol: For editing, "65f" or "five", and any assumptions to change, as in
            "65f,resize=lanczos".
        grid_size: CHScore tracks this many points along each side.
        threshold: The jump in the share of lost points that CHScore counts as a cut.
        size: CHScore first shrinks frames to this shorter side.
        reference: For UMT-FVD, 1649 or 150 for the authors' features, or real videos.
        judge: For the metrics that ask a chat model: its name, or a `Judge` with more settings.
        seed: Seeds the bootstrap, DOVER's sampling and the order in which a judge sees models.
        cache: Whether to read and write the cache of signals. By default, it is used unless
            every video is an array.
        progress: Whether to show progress on standard error.

    Raises:
        SetupError: The run cannot start, or the judge rejects the key or the model.
    """
    judge = _settings(judge)
    select(metrics, networks, judge)  # A misspelt name shows before any folder is searched.
    rate = None if fps is None else float(fps)
    tracking = _plain(grid_size), float(threshold), size and _plain(size)
    options = Options(_plain(chunks), weighting, rate, protocol, _plain(seed), *tracking)
    options = replace(options, precision=precision)
    tasks = collect(videos, manifest)
    chosen = select(metrics, networks, judge, tasks)
    cache = any(task.path for task in tasks) if cache is None else cache
    run = Run(chosen, options, judge, networks, device, cache, progress, workers, scheduler)
    result = run.score(tasks, out, overwrite, reference)
    if not all(task.path for task in tasks) and result.failed:
        # A training loop reads only the mean, which then covers fewer samples.
        reasons = result.scores.loc[result.scores["status"] == "failed", "reason"]
        log.warning("Scores that failed: %d, such as: %s", len(reasons), reasons.iloc[0])
    return result


def estimate(
    videos: Videos | None,
    metrics: str | Iterable[str] | None,
    *,
    manifest: PathLike | None = None,
    networks: str = "official",
    fps: float | None = None,
    judge: Judge | str | None = None,
    seed: int = 0,
    cache: bool = True,
    progress: bool = True,
) -> pd.DataFrame:
    """What `score` would ask of a judge, with a row per model. Nothing is sent.

    `calls` and `images` are counted, less the `stored` replies, and tokens are estimated.
    """
    judge = _settings(judge)
    options = Options(fps=None if fps is None else float(fps), seed=_plain(seed))
    run = Run(select(metrics, networks, judge), options, judge, networks, "cpu", cache, progress)
    return run.estimate(collect(videos, manifest))


def _settings(judge: Judge | str | None) -> Judge:
    return judge if isinstance(judge, Judge) else Judge(judge or "")


def _plain(number: int | np.integer) -> int:
    return int(number) if isinstance(number, np.integer) else number
