"""The tables of a run."""

import functools
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

FORMAT_VERSION = 1

COLUMNS: dict[str, dict[str, type]] = {
    "scores": {
        "model": str,
        "video": str,
        "prompt": str,
        "metric": str,
        "value": float,
        "weight": float,
        "status": str,
        "reason": str,
        "signature": str,
    },
    "summary": {
        "model": str,
        "metric": str,
        "value": float,
        "ci_low": float,
        "ci_high": float,
        "n": int,
        "n_missing": int,
        "signature": str,
    },
    "chunks": {
        "model": str,
        "video": str,
        "metric": str,
        "chunk": int,
        "first_frame": int,
        "last_frame": int,
        "value": float,
    },
    "terms": {"model": str, "video": str, "metric": str, "term": str, "value": float},
    "judgements": {"model": str, "video": str, "metric": str, "step": str, "text": str},
    "curves": {"model": str, "metric": str, "position": float, "value": float},
}


def make_table(name: str, rows: list[Any]) -> pd.DataFrame:
    if not rows:
        return _empty(name).copy()
    columns = zip(COLUMNS[name].items(), zip(*rows, strict=True), strict=True)
    return pd.DataFrame({key: pd.Series(cells, dtype=kind) for (key, kind), cells in columns})


@functools.cache
def _empty(name: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(COLUMNS[name])).astype(COLUMNS[name])


@dataclass(frozen=True)
class Exhibit:
    """One of a model's worst videos on a metric."""

    video: str
    value: float
    curve: list[float]
    frames: list[tuple[int, bytes]]
    """Frame indices with their JPEG previews, the offending one last."""


@dataclass(frozen=True, repr=False)
class Tables:
    scores: pd.DataFrame
    summary: pd.DataFrame
    chunks: pd.DataFrame
    terms: pd.DataFrame
    judgements: pd.DataFrame
    curves: pd.DataFrame
    run: dict[str, Any]
    worst: dict[tuple[str, str], list[Exhibit]] = field(default_factory=dict)
    """By model and metric. Of the stored files, only the report holds these."""
