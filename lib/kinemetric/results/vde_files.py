"""LV-Bench's result files."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.storage import write_atomically
from kinemetric.suites.registry import METRICS


def vde_path(folder: Path, metric: str) -> Path:
    return folder / f"{metric.replace('.', '_', 1)}.json"


def check_vde_files_are_ours(folder: Path, metrics: Iterable[str]) -> None:
    """Our own are guarded through `scores.csv`. LV-Bench's have none beside them."""
    present = [path for metric in metrics if (path := vde_path(folder, metric)).exists()]
    if present and not (folder / "scores.csv").exists():
        raise SetupError(f"{present[0]} exists. Choose another folder, or pass --overwrite.")


def write_vde_files(
    scores: pd.DataFrame, video_dir: str, folder: Path, replaced: Iterable[str]
) -> None:
    """One `vde_<metric>.json` per metric: each path as typed, to its score as text or "nan".

    The files of the `replaced` run's other metrics are removed, or they would pass for this one's.
    """
    for name in (METRICS.keys() & replaced) - set(scores["metric"]):
        vde_path(folder, name).unlink(missing_ok=True)
    for metric, rows in scores.groupby("metric", sort=False):
        entries = {
            os.path.join(video_dir, video): f"{value:.4f}"  # noqa: PTH118
            for video, value in zip(rows["video"], rows["value"], strict=True)
        }
        write_atomically(vde_path(folder, str(metric)), json.dumps(entries, indent=4))
