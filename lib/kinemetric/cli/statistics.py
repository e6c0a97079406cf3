"""The commands that work on scores."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, echo

import kinemetric

if TYPE_CHECKING:
    import pandas as pd

    from kinemetric.report.findings import Findings

RUN = "A result folder, or a table with model, video, metric and value."
Metrics = Annotated[
    list[str] | None,
    Option("--metrics", "-m", metavar="NAMES", help="Only these metrics or suites."),
]
Lower = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="Other tools' metrics where lower is better; else higher is."),
]
Format = Annotated[
    Literal["table", "csv", "markdown", "latex"], Option("--format", help="What to print.")
]
Seed = Annotated[int, Option(help="Seeds the resampling.")]
Out = Annotated[Path | None, Option(help="A folder for the result files.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace this command's files in --out.")]


def compare(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help=RUN)],
    metrics: Metrics = None,
    models: Annotated[
        list[str] | None,
        Option("--models", "--model", metavar="NAME", help="Only this model. Repeat for more."),
    ] = None,
    leaderboard: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="chronomagic-150, chronomagic-1649, five, lvbench, vbench or videobench.",
            show_default="those with a comparable column",
        ),
    ] = None,
    any_prompts: Annotated[
        bool, Option("--any-prompts", help="Rank on a leaderboard whatever the number of prompts.")
    ] = False,
    lower_is_better: Lower = None,
    merge: Annotated[
        bool, Option("--merge", help="Take equal names in different runs as one model.")
    ] = False,
    style: Format = "table",
    out: Out = None,
    overwrite: Overwrite = False,
    plots: Annotated[
        Literal["png", "pdf", "svg", "none"], Option(help="The plots in --out.")
    ] = "png",
    seed: Seed = 0,
) -> None:
    """Test which models differ, and set them among the published leaderboards."""
    result = kinemetric.compare(
        runs,
        metrics,
        models=models,
        leaderboards=leaderboard,
        any_prompts=any_prompts,
        lower_is_better=lower_is_better,
        merge=merge,
        seed=seed,
        out=out,
        overwrite=overwrite,
        plots=plots,
    )
    show(result, result.pairs if len(result.pairs) else result.models, result.notes, style, out)


def correlate(
    run: Annotated[Path, Argument(metavar="RUN", help=RUN)],
    ratings: Annotated[Path, Option(help="A table with video, rater, question and rating.")],
    out: Out = None,
    overwrite: Overwrite = False,
    metrics: Metrics = None,
    lower_is_better: Lower = None,
    drop_duplicates: Annotated[
        bool, Option("--drop-duplicates", help="Keep only the first of repeated responses.")
    ] = False,
    min_seconds: Annotated[
        float | None, Option(help="Remove raters who took less. ChronoMagic-Bench has 600.")
    ] = None,
    max_extreme: Annotated[
        float | None,
        Option(help="Remove raters with a larger share at the scale's ends. ChronoMagic has 0.5."),
    ] = None,
    scale: Annotated[tuple[float, float], Option(help="The ends, for --max-extreme.")] = (1, 5),
    style: Format = "table",
    seed: Seed = 0,
) -> None:
    """Measure how well metrics follow human ratings, and how far the raters agree."""
    result = kinemetric.correlate(
        run,
        ratings,
        metrics,
        lower_is_better=lower_is_better,
        drop_duplicates=drop_duplicates,
        min_seconds=min_seconds,
        max_extreme=max_extreme,
        scale=scale,
        seed=seed,
        out=out,
        overwrite=overwrite,
    )
    show(result, result.correlation, result.notes, style, out)


def show(
    result: "Findings", table: "pd.DataFrame", notes: list[str], style: str, out: Path | None
) -> None:
    from rich.console import Console

    from kinemetric.results.files import csv_text

    if style == "table":
        console = Console()
        console.print(
            result.to_text(console.width if console.is_terminal else math.inf), soft_wrap=True
        )
    elif style == "csv":
        echo(csv_text(table), nl=False)
        echo("".join(f"note: {note}\n" for note in notes), nl=False, err=True)
    else:
        echo(result.to_markdown() if style == "markdown" else result.to_latex(), nl=False)
    if out:
        echo(f"Files: {out}", err=True)
