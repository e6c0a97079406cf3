"""`kinemetric.correlate`: how well metrics follow the ratings of a human study."""

import os
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.report.findings import Findings, Folder, check_free, replace_files
from kinemetric.report.grid import NO_VALUE, Cell, Heading
from kinemetric.report.sheet import Sheet, cell_text
from kinemetric.results.files import csv_text
from kinemetric.results.ratings import Filters, read_ratings
from kinemetric.results.records import Table
from kinemetric.results.runs import Names, Run, read_runs
from kinemetric.results.study import HUMAN, Study
from kinemetric.suites.metric import Options

FILES = ["correlation.csv", "win_ratios.csv", "removed.csv", "correlation.md", "correlation.tex"]
LEVELS = {"video": "per video", "model": "per model", "win_ratio": "win ratios"}
NOTES = [
    "In brackets: 95% intervals that resample prompts. The raters and the models are held fixed.",
    "The human ceiling is each rater's correlation with the mean of the others, averaged.",
    "Per video and per model, signs are not flipped: a metric marked ↓ should be negative.",
]
_PLAIN = Heading("", higher_is_better=True, factor=1, decimals=3)


@dataclass(frozen=True, repr=False)
class Correlation(Findings):
    """`correlation`, `win_ratios` and `removed` are pandas frames."""

    correlation: pd.DataFrame
    win_ratios: pd.DataFrame
    removed: pd.DataFrame
    notes: list[str]
    metrics: dict[str, dict[str, Any]]

    def sheets(self) -> dict[str, Sheet]:
        labels = {
            name: replace(Heading(name, **f), factor=1).label for name, f in self.metrics.items()
        }
        rows, alphas, wins = [], [], []
        for question, own in self.correlation.groupby("question", sort=False):
            if len(raters := own[own["level"] == "rater"]):
                alphas.append([str(question), *_texts(raters), str(raters["n"].iloc[0])])
            for level, words in LEVELS.items():
                groups = own[own["level"] == level].groupby("metric", sort=False)
                rows += [[f"{question}, {words}"]] * bool(len(groups))
                for name, cells in groups:
                    label = "human ceiling" if name == HUMAN else labels[str(name)]
                    rows.append([label, *_texts(cells), str(cells["n"].iloc[0])])
        for key, own in self.win_ratios.groupby(["question", "metric"], sort=False):
            columns = own["model"], _texts(own, "human_"), _texts(own), own["n"].astype(str)
            wins += [[", ".join(map(str, key))], *map(list, zip(*columns, strict=True))]
        titles = ["Spearman", "Kendall tau-b", "Kendall tau-c", "Pearson", "n"]
        sheets = {
            "correlation": Sheet("Correlation", ["Metric", *titles], rows, [*NOTES, *self.notes]),
            "agreement": Sheet(
                "Krippendorff's alpha", ["Question", "Interval", "Ordinal", "n"], alphas
            ),
            "win_ratios": Sheet("Win ratios", ["Model", "Raters", "Metric", "n"], wins),
            "removed": Sheet(
                "Removed",
                ["Rater", "Reason", "Ratings"],
                self.removed.astype(str).to_numpy().tolist(),
            ),
        }
        return {name: sheet for name, sheet in sheets.items() if sheet.rows or sheet.notes}

    def save(self, folder: Folder, overwrite: bool = False) -> None:
        tables = map(csv_text, (self.correlation, self.win_ratios, self.removed))
        files = dict(zip(FILES, [*tables, self.to_markdown(), self.to_latex()], strict=True))
        replace_files(check_free(folder, FILES, overwrite), FILES, files)


def _texts(rows: pd.DataFrame, prefix: str = "") -> list[str]:
    figures = rows[[prefix + name for name in ("value", "ci_low", "ci_high")]].to_numpy()
    return [cell_text(Cell(_PLAIN, *row)) for row in figures]


def correlate(
    run: Run,
    ratings: Table,
    metrics: Names = None,
    *,
    lower_is_better: Names = None,
    drop_duplicates: bool = False,
    min_seconds: float | None = None,
    max_extreme: float | None = None,
    scale: tuple[float, float] = (1, 5),
    seed: int = 0,
    out: Folder | None = None,
    overwrite: bool = False,
) -> Correlation:
    """Set a run's scores against ratings: a file or frame of `video, rater, question, rating`.

    The keywords are the options of `kinemetric correlate`.
    """
    Options(seed=seed)
    if max_extreme is not None and not 0 <= max_extreme <= 1:
        raise SetupError(f"max_extreme is a share from 0 to 1, not {max_extreme}")
    if out is not None:
        check_free(out, FILES, overwrite, [run, ratings])
    label = str(run) if isinstance(run, str | os.PathLike) else "Scores"
    read = read_runs({label: run}, metrics, lower_is_better)
    if HUMAN in read.facts:
        raise SetupError(f"{label}: the name {HUMAN} is kept for the raters. Rename that metric.")
    if read.scores.empty:
        raise SetupError(f"{label}: ratings are matched to videos, and no metric here scores one.")
    study, notes = Study(read, seed), read.notes
    filters = Filters(drop_duplicates, min_seconds, max_extreme, scale)
    kept, removed = read_ratings(ratings, study.videos, filters, notes)
    for question, own in kept.groupby("question", sort=False):
        study.add(str(question), own)
    figures = ["value", "ci_low", "ci_high"]
    table = _frame(study.correlation, ["metric", "question", "level", "statistic"], figures)
    human = [f"human_{name}" for name in figures]
    wins = _frame(study.win_ratios, ["metric", "question", "model"], [*figures, *human])
    across = table.loc[table["level"].isin(["model", "win_ratio"]), "n"]
    cautions = {
        "Coefficients over fewer than 8 models say little, whatever their intervals.": (
            across < 8
        ).any(),
        "A correlation takes 3 videos, and one across models takes 3 models.": across.empty,
        "Choices between two videos of one model count only towards the raters' agreement.": (
            kept["other"].map(study.videos["model"]) == kept["item"].map(study.videos["model"])
        ).any(),
        "Rater agreement takes two raters of the same video.": HUMAN not in set(table["metric"]),
        f"{NO_VALUE}: the scores or the ratings do not vary, or are too few.": table["value"]
        .isna()
        .any(),
        **{
            f"Videos without a value of {name}, left out of its rows: {count}.": count
            for name, count in read.scores.loc[read.scores["status"] != "ok", "metric"]
            .value_counts()
            .items()
        },
    }
    notes += [note for note, applies in cautions.items() if applies]
    result = Correlation(table, wins, removed, notes, read.facts)
    if out is not None:
        result.save(out, overwrite)
    return result


def _frame(rows: list[Any], names: list[str], figures: list[str]) -> pd.DataFrame:
    kinds = dict.fromkeys(names, str) | dict.fromkeys(figures, float) | {"n": int}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
