"""A chapter's plots. Those that show no footage are also written as SVG."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn
from matplotlib import pyplot
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from kinemetric.book.chapter import Chapter, Measured
from kinemetric.book.tables import forms
from kinemetric.report.page import COLOURS
from kinemetric.storage import write_atomically

# Names are text, not maths, and an unchanged plot gives an unchanged file.
STYLE: Any = {"text.parse_math": False, "svg.hashsalt": "kinemetric", "svg.fonttype": "none"}


def last_frames(clips: Mapping[str, Any], size: float = 1.7) -> None:
    _, panels = pyplot.subplots(
        1, len(clips), figsize=(size * len(clips), 1.8), layout="constrained", squeeze=False
    )
    for panel, (name, frames) in zip(panels[0], clips.items(), strict=True):
        panel.imshow(frames[-1])
        panel.set_title(name, fontsize=10)
        panel.set_axis_off()
    pyplot.show()


@mpl.rc_context(STYLE)
def response(
    chapter: Chapter, name: str, measured: Measured, names: Sequence[str], baseline: str
) -> None:
    """Each value as a multiple of the baseline model's."""
    summary = measured.result.summary
    values = summary.pivot(index="model", columns="metric", values="value")
    values = values.loc[summary["model"].unique(), list(forms(measured, names))]
    ratios = (values / values.loc[baseline]).drop(baseline).loc[:, values.loc[baseline] > 0]
    if ratios.empty:
        return
    figure, panel = pyplot.subplots(figsize=(9, 3.6), layout="constrained")
    seaborn.heatmap(
        np.log2(ratios.clip(lower=1 / 8)),
        annot=ratios.map("×{:.1f}".format),
        fmt="",
        cmap="vlag",
        vmin=-3,
        vmax=3,
        cbar=False,
        linewidths=1,
        xticklabels=[
            metric.partition(".")[2].replace("~", "\n~").replace("_an", "\nan") for metric in ratios
        ],
        ax=panel,
    )
    panel.set(
        xlabel="", ylabel="", title=f"Drift as a multiple of the {baseline} clip's (measured)"
    )
    panel.tick_params(rotation=0, length=0, labelsize=8)
    finish(chapter, name, figure)


@mpl.rc_context(STYLE)
def chunk_scores(
    chapter: Chapter, name: str, parts: Sequence[Measured], names: Sequence[str]
) -> None:
    """A panel per metric and a line per model: its chunks' scores, averaged over its videos."""
    metrics = list(dict.fromkeys(metric for part in parts for metric in forms(part, names)))
    if not metrics:
        return
    rows = -(-len(metrics) // 3)
    figure = pyplot.figure(figsize=(9.5, 2.3 * rows + 0.8), layout="constrained")
    models = list(dict.fromkeys(m for part in parts for m in part.result.summary["model"]))
    lines = {}
    for number, metric in enumerate(metrics, 1):
        panel = figure.add_subplot(rows, 3, number, xlabel="share of the video", xlim=(0, 1))
        panel.set_title(metric, fontsize=10)
        for part in parts:
            chunks = part.result.chunks
            for model, each in chunks[chunks["metric"] == metric].groupby("model", sort=False):
                lap, colour = divmod(models.index(model), len(COLOURS))
                means = each.groupby("chunk")["value"].mean()
                means.index = (means.index - 0.5) / len(means)
                (lines[str(model)],) = panel.plot(means, ":" if lap else "-", color=COLOURS[colour])
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4, frameon=False)
    seaborn.despine(figure)
    finish(chapter, name, figure)


@mpl.rc_context(STYLE)
def subset_bias(chapter: Chapter, name: str, distances: pd.DataFrame) -> None:
    """A line per pair of sets: their distance at each subset size, with its range over seeds."""
    figure, panel = pyplot.subplots(figsize=(7.5, 3.4), layout="constrained")
    colours = list(COLOURS[: distances["sets"].nunique()])
    seaborn.lineplot(
        distances,
        x="size",
        y="distance",
        hue="sets",
        palette=colours,
        errorbar=("pi", 100),
        marker="o",
        ax=panel,
    )
    sizes = [size for size in distances["size"].unique() if int(size).bit_count() == 1]
    panel.set(xscale="log", xticks=sizes, xticklabels=sizes, ylim=0, xlabel="subset size")
    panel.set_title("Fréchet distance between real videos and real videos (recomputed)")
    panel.minorticks_off()
    panel.legend(title=None, frameon=False)
    seaborn.despine(figure)
    finish(chapter, name, figure)


@mpl.rc_context(STYLE)
def heat_map(chapter: Chapter, name: str, changes: pd.DataFrame, levels: Sequence[int]) -> None:
    """A row per metric, and a column per fault and grade. Negative changes are for the worse."""
    figure, panel = pyplot.subplots(figsize=(8.5, 2 + 0.19 * len(changes)), layout="constrained")
    edges = sorted([*levels, *(-level for level in levels)])
    colours = seaborn.color_palette("RdBu_r", len(edges) + 1)
    image = panel.imshow(
        changes,
        ListedColormap(colours).with_extremes(bad="grey"),
        BoundaryNorm(edges, len(colours), extend="both"),
        aspect="auto",
        interpolation="none",
    )
    faults = changes.columns.unique(0)
    grades = changes.shape[1] // len(faults)
    starts = grades * np.arange(len(faults)) - 0.5
    panel.set_xticks(starts + grades / 2, faults, rotation=35, ha="left", rotation_mode="anchor")
    panel.set_yticks(range(len(changes)), changes.index)
    panel.tick_params(length=0, labelsize=9, labeltop=True, labelbottom=False)
    panel.hlines(np.arange(1, len(changes)) - 0.5, *panel.get_xlim(), "white", linewidth=0.8)
    suites = np.flatnonzero(~changes.index.str.split(".").str[0].duplicated())
    panel.hlines(suites - 0.5, *panel.get_xlim(), "black", linewidth=0.6)
    panel.vlines(starts, *panel.get_ylim(), "black", linewidth=0.6)
    bar = figure.colorbar(image, location="bottom", aspect=40, pad=0.015, fraction=0.04)
    bar.set_ticks([*edges, 0], labels=[*(f"{abs(edge)}×" for edge in edges), "unmoved"], size=8)
    bar.set_label("← worse        change, in clean takes' deviations        wrongly better →")
    finish(chapter, name, figure)


def write_if_changed(path: Path, text: str) -> bool:
    if changed := not path.exists() or path.read_bytes() != text.encode():
        write_atomically(path, text)
    return changed


def finish(chapter: Chapter, name: str, figure: Figure) -> None:
    figure.savefig(drawn := io.StringIO(), format="svg", metadata={"Date": None})
    write_if_changed(chapter.figures / f"{chapter.name}_{name}.svg", drawn.getvalue())
    pyplot.show()
