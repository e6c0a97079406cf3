"""The two plots of a comparison."""

import io
import math
import textwrap
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from kinemetric.report.grid import Grid, Heading
from kinemetric.report.page import COLOURS, Axis

# Names are text, not maths, and an unchanged plot gives an unchanged file.
STYLE: Any = {"text.parse_math": False, "svg.hashsalt": "kinemetric", "font.size": 9}
DASHES = ("-", "--", ":", "-.")
PANELS_ACROSS = 4
WORST_RADIUS = 0.25


@mpl.rc_context(STYLE)
def interval_plot(grid: Grid) -> Figure:
    """A panel for each metric. Margins are in inches: automatic layout takes seconds."""
    across = min(PANELS_ACROSS, len(grid.headings))
    down, rows = math.ceil(len(grid.headings) / across), np.arange(len(grid.models))
    left, tall = 0.4 + 0.085 * max(map(len, grid.models)), 0.2 + 0.22 * len(rows)
    width, height = left + 3 * across, (tall + 0.95) * down
    figure = Figure((width, height))
    colours = [COLOURS[row % len(COLOURS)] for row in rows]
    for number, heading in enumerate(grid.headings):
        line, place = divmod(number, across)
        x, y = left + 3 * place, (tall + 0.95) * (down - 1 - line) + 0.35
        panel = figure.add_axes((x / width, y / height, 2.7 / width, tall / height))
        cells = [grid.cell(model, heading) for model in grid.models]
        low, value, high = (
            heading.factor * np.array([[c.ci_low, c.value, c.ci_high] for c in cells]).T
        )
        panel.hlines(rows, low, high, colours)
        panel.scatter(value, rows, 22, colours)
        panel.set_title(_label(heading, 36), fontsize=9, y=1)
        panel.set_yticks([] if place else rows, [] if place else grid.models)
        panel.set_ylim(len(rows) - 0.4, -0.6)
        panel.xaxis.set_major_locator(MaxNLocator(4))
        panel.ticklabel_format(axis="x", useOffset=False)
        panel.grid(axis="x", alpha=0.3)
    return figure


@mpl.rc_context(STYLE)
def radar_plot(grid: Grid) -> Figure | None:
    """It takes two models, and three metrics on which they can be set side by side."""
    values = {h.name: [grid.cell(model, h).value for model in grid.models] for h in grid.headings}
    headings = [h for h in grid.headings if np.isfinite(values[h.name]).sum() > 1]
    if len(headings) < 3:
        return None
    radii, labels = [], []
    for heading in headings:
        axis = Axis.spanning(own := values[heading.name])
        ends = (axis.low, axis.high) if heading.higher_is_better else (axis.high, axis.low)
        shares = np.array([math.nan if math.isnan(v) else axis.share(v) for v in own])
        radii.append(shares if heading.higher_is_better else 1 - shares)
        labels.append(f"{_label(heading, 30)}\n{' to '.join(map(heading.format, ends))}")
    angles = np.linspace(0, 2 * math.pi, len(headings) + 1)
    below = 0.4 + 0.2 * math.ceil(len(grid.models) / 3)
    figure = Figure((10, 7 + below))
    box = (0.25, (below + 1) / (7 + below), 0.5, 5 / (7 + below))
    panel: Any = figure.add_axes(
        box, projection="polar", theta_offset=math.pi / 2, theta_direction=-1
    )
    lines = []
    for row, shares in enumerate(np.array([*radii, radii[0]]).T):
        dash, colour = DASHES[row // len(COLOURS) % len(DASHES)], COLOURS[row % len(COLOURS)]
        radius = WORST_RADIUS + (1 - WORST_RADIUS) * shares
        lines += panel.plot(angles, radius, dash, color=colour, marker="o", markersize=3)
    panel.set(
        xticks=angles[:-1], xticklabels=[], yticks=[WORST_RADIUS, 1], yticklabels=[], ylim=(0, 1.04)
    )
    for angle, label in zip(angles, labels, strict=False):
        side = ("right", "center", "left")[1 + int(np.sign(round(math.sin(angle), 3)))]
        panel.text(angle, 1.1 + 0.16 * math.cos(angle) ** 8, label, ha=side, va="center", size=8)
    title = "Each axis runs from the worst model (inner ring) to the best, however small the gap."
    figure.legend(lines, grid.models, loc="lower center", ncols=3, frameon=False, title=title)
    return figure


@mpl.rc_context(STYLE)
def image(figure: Figure, kind: str = "png") -> bytes:
    undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    figure.savefig(file := io.BytesIO(), format=kind, dpi=110, metadata=undated)
    return file.getvalue()


def _label(heading: Heading, width: int) -> str:
    name = heading.marked if len(heading.marked) <= width else heading.marked.replace("~", " ~")
    return f"{textwrap.fill(name, width, break_long_words=len(name) > 2 * width)} {heading.unit}"
