"""The HTML report: one file, with no script and no outside resource."""

import base64
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import jinja2

from kinemetric.judge.procedure import REASON
from kinemetric.report.grid import Grid, Heading, usage_lines
from kinemetric.results.tables import Tables

# Paul Tol's muted scheme, which readers with colour blindness can tell apart.
COLOURS = ("#332288", "#cc6677", "#117733", "#999933", "#44aa99", "#882255", "#aa4499", "#88ccee")
PROBLEMS_SHOWN = 500
REASONS_SHOWN = 50

Reason = tuple[str, str, float, str]
"""Model, video, score and what the judge said."""

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("kinemetric.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["base64"] = lambda data: base64.b64encode(data).decode()


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def spanning(cls, values: Iterable[float]) -> "Axis":
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        return cls(min(finite), max(finite))

    def share(self, value: float) -> float:
        """Where a value lies, from 0 to 1. Rounding noise on a flat curve is not magnified."""
        span = self.high - self.low
        return (value - self.low) / span if span > 1e-9 else 0.5

    def points(self, values: Sequence[float]) -> str:
        """An SVG polyline in a box of 100 by 100."""
        return " ".join(
            f"{100 * index / (len(values) - 1):.1f},{100 - 100 * self.share(value):.1f}"
            for index, value in enumerate(values)
        )


@dataclass(frozen=True)
class Section:
    """What the page shows of one metric."""

    heading: Heading
    values: Axis
    curves: dict[str, list[float]]
    over_time: Axis
    reasons: list[Reason]


def table_html(grid: Grid, by_model: bool = False) -> str:
    """The grid alone, with a row per metric or, as papers have it, per model."""
    return _templates.get_template("table.html").render(grid=grid, by_model=by_model)


def report_html(tables: Tables) -> str:
    grid = Grid.of(tables)
    reasons = _reasons(tables)
    problems = (
        tables.scores[tables.scores["reason"] != ""]
        .groupby(["status", "model", "video", "reason"])["metric"]
        .agg(list)
    )
    return _templates.get_template("report.html").render(
        grid=grid,
        by_model=False,
        run=tables.run,
        worst=tables.worst,
        prompts=tables.scores.groupby(["model", "video"])["prompt"].first().to_dict(),
        sections=[_section(tables, grid, heading, reasons) for heading in grid.headings],
        colours={model: COLOURS[i % len(COLOURS)] for i, model in enumerate(grid.models)},
        dashes={model: 4 * (i // len(COLOURS)) for i, model in enumerate(grid.models)},
        problems=list(problems.head(PROBLEMS_SHOWN).items()),
        more_problems=len(problems) - PROBLEMS_SHOWN,
        failed=len(tables.scores[tables.scores["status"] == "failed"].groupby(["model", "video"])),
        axis=Axis.spanning,
        usage=usage_lines(tables.run.get("judge", {})),
        reasons_shown=REASONS_SHOWN,
    )


def _reasons(tables: Tables) -> dict[str, list[Reason]]:
    """By metric, for each model's lowest scores."""
    said = tables.judgements[tables.judgements["step"] == REASON]
    graded = said.merge(tables.scores, on=["model", "video", "metric"])
    by_score = graded.sort_values(["model", "value"], kind="stable")
    lowest = by_score.groupby(["metric", "model"]).head(REASONS_SHOWN)
    return {
        str(metric): list(rows[["model", "video", "value", "text"]].itertuples(index=False))
        for metric, rows in lowest.groupby("metric")
    }


def _section(
    tables: Tables, grid: Grid, heading: Heading, reasons: dict[str, list[Reason]]
) -> Section:
    cells = [grid.cell(model, heading) for model in grid.models]
    points = tables.curves[tables.curves["metric"] == heading.name]
    return Section(
        heading,
        Axis.spanning(value for cell in cells for value in (cell.ci_low, cell.value, cell.ci_high)),
        {str(model): rows["value"].tolist() for model, rows in points.groupby("model", sort=False)},
        Axis.spanning(points["value"]),
        reasons.get(heading.name, []),
    )
