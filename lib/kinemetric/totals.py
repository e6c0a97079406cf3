"""`kinemetric.vbench_totals`: VBench's table from its result files."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.inputs.collect import PathLike
from kinemetric.inputs.folders import absolute, model_names
from kinemetric.report.findings import Findings, Folder, check_free, replace_files
from kinemetric.report.grid import Cell, Grid, Heading
from kinemetric.report.latex import latex_sheet
from kinemetric.report.sheet import Best, Sheet, cell_text
from kinemetric.results.files import csv_text
from kinemetric.results.vbench_files import RESULTS
from kinemetric.results.vbench_readings import Reading, read_results
from kinemetric.results.vbench_submission import unusual
from kinemetric.results.vbench_totals import TOTAL, total_tables
from kinemetric.suites.metric import Options, official_name
from kinemetric.suites.vbench_boards import DIMENSIONS, Board, board_of

FILES = [f"{name}.{kind}" for name in ("totals", "differences") for kind in ("csv", "tex")]
SHOWN = {"higher_is_better": True, "factor": 100, "decimals": 2}


@dataclass(frozen=True, repr=False)
class Totals(Findings):
    """`table` and `differences` are pandas frames of unscaled values."""

    table: pd.DataFrame
    differences: pd.DataFrame
    lacking: list[str]
    """A sentence for each model that has no Total."""
    notes: list[str]

    @property
    def grid(self) -> Grid:
        order = [TOTAL, "I2V", "Quality", "Semantic", *DIMENSIONS]
        names = sorted(self.table["metric"].unique(), key=lambda n: order.index(official_name(n)))
        return Grid(self.table, dict.fromkeys(names, SHOWN))

    def sheets(self) -> dict[str, Sheet]:
        grid = self.grid
        rows = [
            [heading.name, *(cell_text(grid.cell(model, heading)) for model in grid.models)]
            for heading in grid.headings
        ]
        notes = [*grid.notes, *self.notes]
        sheets = {"totals": Sheet("VBench, ×100", ["", *grid.models], rows, notes, grid)}
        if len(self.differences):
            header = ["", *self.differences["metric"].unique()]
            rows = [
                [f"{a} less {b}", *(_difference(pair[pair["metric"] == m]) for m in header[1:])]
                for (a, b), pair in self.differences.groupby(["model", "other"], sort=False)
            ]
            note = (
                "Paired 95% intervals over the prompts that both models have, with no correction "
                "for the number of pairs. Bold where an interval excludes 0."
            )
            sheets["differences"] = Sheet("Differences, ×100", header, rows, [note])
        return sheets

    def save(self, folder: Folder, overwrite: bool = False) -> None:
        """Write both tables as CSV and LaTeX."""
        tables = {"totals": self.table, "differences": self.differences}
        files = {f"{name}.tex": latex_sheet(sheet) for name, sheet in self.sheets().items()}
        files |= {f"{name}.csv": csv_text(table) for name, table in tables.items()}
        replace_files(check_free(folder, FILES, overwrite), FILES, files)


def vbench_totals(
    results: PathLike | Sequence[PathLike] | Mapping[str, PathLike],
    *,
    partial: bool = False,
    seed: int = 0,
) -> Totals:
    """Each model is a folder of VBench's result files, one such file, or a leaderboard zip.

    A model that lacks a dimension is refused. With `partial`, it gets the totals that are whole.
    """
    Options(seed=seed)
    if not isinstance(results, Mapping):
        paths = [results] if isinstance(results, str | os.PathLike) else results
        names = model_names(map(absolute, paths))
        results = {name.removesuffix(RESULTS): path for path, name in names.items()}
    if not results:
        raise SetupError("No results were named")
    models = {str(model): read_results(absolute(path)) for model, path in results.items()}
    board, *others = (board_of(readings) for readings in models.values())
    if any(other is not board for other in others):
        raise SetupError("VBench-I2V's totals do not compare with VBench's. Name them apart.")
    lacking, notes = [], list[str]()
    for model, readings in models.items():
        if absent := [name for name in board.columns if name not in readings]:
            lacking.append(f"{model} has no Total, since it lacks {', '.join(absent)}.")
        notes += _doubts(model, readings, board)
    if long := [model for model, own in models.items() if any(r.long for r in own.values())]:
        notes.append(f"Scored by VBench-Long: {', '.join(long)}.")
    if lacking and not partial:
        raise SetupError(" ".join(lacking))
    return Totals(*total_tables(models, seed), lacking, notes)


def _doubts(model: str, readings: Mapping[str, Reading], board: Board) -> Iterator[str]:
    if len(folders := sorted({each.folder for each in readings.values()} - {""})) > 1:
        yield f"Check that {model} is one model: its videos lay in {' and '.join(folders)}."
    causes = []
    for name in (name for name in board.columns if name in readings):
        count, wanted = len(dict(readings[name].listed)), board.columns[name].prompts
        # Colour's own list leaves out the videos that do not show the object.
        if name != "color" and count not in (0, wanted):
            causes.append(f"The benchmark has {wanted} prompts for {name}, and it has {count}.")
    settings = (fault for name, each in readings.items() for fault in unusual(name, each, board))
    if causes := [*causes[:1], *settings]:
        yield f"{model} does not compare with published figures. {' '.join(causes)}"


def _difference(rows: pd.DataFrame) -> str:
    value, low, high = rows.iloc[0, -3:] if len(rows) else [math.nan] * 3
    text = cell_text(Cell(Heading("", True, 100, 2), value, low, high))
    return Best(text) if low > 0 or high < 0 else text
