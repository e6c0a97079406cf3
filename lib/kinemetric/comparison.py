"""`kinemetric.compare`: models side by side, with paired tests and the published leaderboards."""

import base64
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.report.comparison import NotedGrid, leaderboard_sheet, pair_sheet, rank_sheet
from kinemetric.report.findings import Findings, Folder, check_free, replace_files
from kinemetric.report.grid import Grid
from kinemetric.report.latex import latex_sheet
from kinemetric.report.sheet import Sheet
from kinemetric.results.files import csv_text
from kinemetric.results.leaderboards import BOARDS, leaderboard
from kinemetric.results.pairs import pair_table, standings
from kinemetric.results.runs import Names, Run, listed, read_runs
from kinemetric.results.summary import summarise
from kinemetric.suites.metric import Options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IMAGES = ("png", "pdf", "svg")
FILES = [
    "comparison.md",
    "ranks.tex",
    *(
        f"{name}.{kind}"
        for name in ("models", "pairs", *(f"leaderboard_{board}" for board in BOARDS))
        for kind in ("csv", "tex")
    ),
    *(f"{name}.{kind}" for name in ("intervals", "radar") for kind in IMAGES),
]


@dataclass(frozen=True, repr=False)
class Comparison(Findings):
    """`models`, `pairs` and the values of `leaderboards` are pandas frames."""

    models: pd.DataFrame
    pairs: pd.DataFrame
    leaderboards: dict[str, pd.DataFrame]
    notes: list[str]
    metrics: dict[str, dict[str, Any]]
    any_prompts: bool = False

    @property
    def _grid(self) -> Grid:
        return NotedGrid(self.models, self.metrics, self.notes)

    def sheets(self) -> dict[str, Sheet]:
        sheets = {"models": Sheet.of("Models", grid := self._grid)}
        if len(self.pairs):
            sheets["ranks"] = rank_sheet(self.models, grid)
            sheets["pairs"] = pair_sheet(self.pairs, self.models, grid)
        for name, table in self.leaderboards.items():
            sheets[f"leaderboard_{name}"] = leaderboard_sheet(name, table, self.any_prompts)
        return sheets

    def interval_plot(self) -> "Figure":
        from kinemetric.report.plots import interval_plot

        return interval_plot(self._grid)

    def radar_plot(self) -> "Figure | None":
        """None unless three metrics have two models each."""
        from kinemetric.report.plots import radar_plot

        return radar_plot(self._grid)

    def save(self, folder: Folder, overwrite: bool = False, plots: str = "png") -> None:
        """Write each table as CSV, Markdown and LaTeX, and the plots as png, pdf, svg or none."""
        if plots not in (*IMAGES, "none"):
            raise SetupError(f"plots must be {', '.join(IMAGES)} or none, not {plots!r}")
        path = check_free(folder, FILES, overwrite)
        tables = {"models": self.models, "pairs": self.pairs}
        tables |= {f"leaderboard_{name}": table for name, table in self.leaderboards.items()}
        files: dict[str, str | bytes] = {"comparison.md": self.to_markdown()}
        files |= {f"{name}.csv": csv_text(table) for name, table in tables.items()}
        files |= {f"{name}.tex": latex_sheet(sheet) for name, sheet in self.sheets().items()}
        replace_files(path, FILES, files | ({} if plots == "none" else self._images(plots)))

    def _images(self, kind: str) -> dict[str, bytes]:
        from kinemetric.report.plots import image

        figures = {"intervals": self.interval_plot(), "radar": self.radar_plot()}
        return {f"{name}.{kind}": image(each, kind) for name, each in figures.items() if each}

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(
            f'<img alt="{name}" src="data:image/png;base64,{base64.b64encode(data).decode()}">'
            for name, data in self._images("png").items()
        )


def compare(
    runs: Run | Sequence[Run] | Mapping[str, Run],
    metrics: Names = None,
    *,
    models: str | Sequence[str] | None = None,
    leaderboards: Names = None,
    any_prompts: bool = False,
    lower_is_better: Names = None,
    merge: bool = False,
    seed: int = 0,
    out: Folder | None = None,
    overwrite: bool = False,
    plots: str = "png",
) -> Comparison:
    """Compare the models of result folders, results, or tables of `model, video, metric, value`.

    A dictionary labels the runs. The keywords are the options of `kinemetric compare`.
    """
    Options(seed=seed)
    if unknown := [name for name in listed(leaderboards) if name not in BOARDS]:
        raise SetupError(f"There is no leaderboard {unknown[0]}. There are {', '.join(BOARDS)}.")
    if out is not None:
        check_free(out, FILES, overwrite, _labelled(runs).values())
    read = read_runs(_labelled(runs), metrics, lower_is_better, merge)
    if models:
        present = dict.fromkeys([*read.scores["model"].unique(), *read.sets["model"]])
        named = [models] if isinstance(models, str) else models
        chosen = [m for name in named for m in ([name] if name in present else listed(name))]
        if unknown := [name for name in chosen if name not in present]:
            raise SetupError(f"There is no model {unknown[0]}. There are {', '.join(present)}.")
        read.scores, read.sets = (t[t["model"].isin(chosen)] for t in (read.scores, read.sets))
        left = {*read.scores["metric"].unique(), *read.sets["metric"]}
        read.facts = {name: facts for name, facts in read.facts.items() if name in left}
    pairs = pair_table(read, seed)
    summary = pd.concat([summarise(read.scores, read.metrics, seed), read.sets], ignore_index=True)
    if len(read.sets):
        read.notes.append(
            f"A metric of a set cannot be tested: {', '.join(read.sets['metric'].unique())}."
        )
    boards = {
        name: leaderboard(BOARDS[name], read, summary, any_prompts)
        for name in listed(leaderboards) or BOARDS
    }
    if not listed(leaderboards):
        related = [name for name, table in boards.items() if len(table)]
        boards = {
            name: boards[name] for name in related if "yes" in set(boards[name]["comparable"])
        }
        if related and not boards:
            options = " or ".join(related)
            read.notes.append(
                f"No published column is comparable. --leaderboard {options} says why."
            )
    for name in (name for name, table in boards.items() if table.empty):
        raise SetupError(
            f"The scores have none of {name}'s metrics: {', '.join(BOARDS[name].sizes)}."
        )
    result = Comparison(
        standings(summary, pairs, read), pairs, boards, read.notes, read.facts, any_prompts
    )
    if out is not None:
        result.save(out, overwrite, plots)
    return result


def _labelled(runs: Any) -> Mapping[str, Run]:
    if not isinstance(runs, Mapping):
        given = runs if isinstance(runs, list | tuple) else [runs]
        runs = {
            str(run) if isinstance(run, str | os.PathLike) else f"run {number}": run
            for number, run in enumerate(given, 1)
        }
        if len(runs) < len(given):
            raise SetupError("A run is named twice.")
    if not runs:
        raise SetupError("No run was named.")
    return runs
