"""The summary as a grid of formatted cells, which every kind of table draws from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from kinemetric.results.tables import Tables

NO_VALUE = "n/a"
INTERVAL_NOTE = (
    "In brackets: 95% bootstrap intervals over prompts, or over videos that have no prompt."
)
STAND_IN_NOTE = "A name with ~ is measured on a stand-in: do not set it beside published figures."


def usage_lines(usage: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """From the entry `judge` of `run.json`."""
    line = (
        "{model}: {calls:,} calls with {images:,} images, {prompt_tokens:,} tokens in and "
        "{completion_tokens:,} out; {stored:,} stored replies."
    )
    return [line.format(model=model, **counts) for model, counts in usage.items()]


@dataclass(frozen=True)
class Heading:
    name: str
    higher_is_better: bool
    factor: float
    decimals: int
    about: str = ""
    title: str = ""
    curve: str = ""
    caveat: str = ""
    of_set: bool = False
    mark: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    signature: str = ""

    @property
    def marked(self) -> str:
        return self.name + self.mark

    @property
    def label(self) -> str:
        return f"{self.marked} {self.unit}"

    @property
    def column(self) -> str:
        return (self.title or self.name) + self.mark

    @property
    def unit(self) -> str:
        scale = "" if self.factor == 1 else f"×{self.factor:g} "
        return scale + ("↑" if self.higher_is_better else "↓")

    def format(self, value: float) -> str:
        return NO_VALUE if math.isnan(value) else f"{value * self.factor:z.{self.decimals}f}"


@dataclass(frozen=True)
class Cell:
    heading: Heading
    value: float
    ci_low: float = math.nan
    ci_high: float = math.nan
    n: int = 0
    n_missing: int = 0
    best: bool = False

    @property
    def text(self) -> str:
        return self.heading.format(self.value)

    @property
    def interval(self) -> str:
        if math.isnan(self.ci_low):
            return ""
        return f"[{self.heading.format(self.ci_low)}, {self.heading.format(self.ci_high)}]"

    @property
    def count(self) -> str:
        """Shown where videos are left out of the value, or where it depends on their number."""
        if self.n_missing:
            return f"{self.n} of {self.n + self.n_missing}"
        return f"n = {self.n}" if self.heading.of_set and self.n else ""


class Grid:
    def __init__(self, summary: pd.DataFrame, metrics: Mapping[str, Mapping[str, Any]]) -> None:
        """`metrics` is the entry of that name in `run.json`, and sets the order."""
        self.headings = [Heading(name, **facts) for name, facts in metrics.items()]
        self.models: list[str] = list(summary["model"].unique())
        self._videos: Mapping[Any, int] = {}
        self._cells: dict[tuple[str, str], Cell] = {}
        for heading in self.headings:
            rows = summary[summary["metric"] == heading.name]
            values = rows["value"]
            best = heading.format(values.max() if heading.higher_is_better else values.min())
            contested = len({heading.format(value) for value in values.dropna()}) > 1
            for row in rows.to_dict("records"):
                # Quoted figures come without intervals or counts.
                known = {
                    key: row[key] for key in ("ci_low", "ci_high", "n", "n_missing") if key in row
                }
                self._cells[row["model"], heading.name] = Cell(
                    heading,
                    row["value"],
                    best=contested and heading.format(row["value"]) == best,
                    **known,
                )

    @classmethod
    def of(cls, tables: Tables) -> "Grid":
        grid = cls(tables.summary, tables.run["metrics"])
        grid._videos = tables.scores.groupby("model")["video"].nunique().to_dict()
        return grid

    def cell(self, model: str, heading: Heading) -> Cell:
        return self._cells.get((model, heading.name), Cell(heading, math.nan))

    def videos(self, model: str) -> int:
        """More than any one metric has, where each has videos of its own."""
        cells = [self.cell(model, heading) for heading in self.headings]
        return max(self._videos.get(model, 0), *(cell.n + cell.n_missing for cell in cells))

    @property
    def settings(self) -> str:
        used = (f"{name} {value}" for h in self.headings for name, value in h.settings.items())
        return ", ".join(dict.fromkeys(used))

    @property
    def notes(self) -> list[str]:
        cells = self._cells.values()
        notes = {
            f"Settings: {self.settings}.": bool(self.settings),
            INTERVAL_NOTE: any(cell.interval for cell in cells),
            "A count under or after a value says how many of the videos have one.": any(
                cell.n_missing for cell in cells
            ),
            **{heading.caveat: bool(heading.caveat) for heading in self.headings},
            STAND_IN_NOTE: any("~" in heading.label for heading in self.headings),
        }
        return [note for note, applies in notes.items() if applies]
