"""The tables and the plot of the chapter on human ratings."""

from collections.abc import Mapping
from itertools import permutations
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn
from IPython.display import HTML
from matplotlib import pyplot

from kinemetric.book import fetv, figures, tables
from kinemetric.book import videobench_alignment as videobench
from kinemetric.book.chapter import Chapter, Measured
from kinemetric.book.survey import Survey
from kinemetric.book.videobench_paper import JUDGE
from kinemetric.report.grid import Cell, Heading
from kinemetric.report.page import COLOURS
from kinemetric.report.sheet import cell_text
from kinemetric.results.study import HUMAN
from kinemetric.stats.intervals import Floats
from kinemetric.suites.metric import Metric
from kinemetric.suites.registry import METRICS
from kinemetric.suites.videobench.dimensions import BY_METRIC

CEILING = "one rater, against the other two"
# The standard error of Fisher's z for Spearman's coefficient (Fieller, Hartley and Pearson, 1957).
FIELLER = 1.06
NORMAL_95 = 1.96


class HumanChapter(Survey):
    def __init__(self, **parameters: Any) -> None:
        super().__init__("human", **parameters)

    def fits(self, metric: Metric) -> bool:
        """It must give a value to one video that has nothing but its prompt."""
        return super().fits(metric) and set(metric.needs) <= {"prompt"} and not metric.of_set


def chance_of(rho: Floats, points: int) -> Floats:
    """The share of all orders of so many points that correlate as strongly, either way."""
    orders = np.array(list(permutations(range(points))), float)
    null = np.abs(videobench.group_rho(orders, orders[0]))
    # Half the last of the two decimals that are printed.
    return (null >= np.abs(rho)[:, None] - 0.005).mean(1)


def seven_points(chapter: Chapter) -> pd.DataFrame:
    table = tables.published(chapter, "chronomagic_human_correlation")
    reach = NORMAL_95 * np.sqrt(FIELLER / (table["n_points"] - 3))
    ends = {
        end: np.tanh(np.arctanh(table["spearman"]) + sign * reach)
        for end, sign in (("ci_low", -1), ("ci_high", 1))
    }
    few = table[table["level"] == "model"]
    chance = pd.Series(chance_of(few["spearman"].to_numpy(), few["n_points"].iloc[0]), few.index)
    return table.assign(**ends, p=chance)


def with_interval(rows: pd.DataFrame, decimals: int = 3) -> pd.Series:
    heading = Heading("", higher_is_better=True, factor=1, decimals=decimals)
    cells = (Cell(heading, *row) for row in rows[["value", "ci_low", "ci_high"]].to_numpy())
    return pd.Series(
        [cell_text(cell).replace(", ", ",\N{NO-BREAK SPACE}") for cell in cells], rows.index
    )


def shown(kind: str, source: str, columns: Mapping[str, pd.Series], decimals: int = 3) -> HTML:
    table = pd.DataFrame(
        {name: each.reindex(next(iter(columns.values())).index) for name, each in columns.items()}
    )
    table = table.rename(index=lambda name: METRICS[name].title if name in BY_METRIC else name)
    return HTML(tables.indexed_html(kind, source, table.rename(index={HUMAN: CEILING}), decimals))


def points_html(points: pd.DataFrame) -> HTML:
    rows = points.set_index(points["metric"] + ", per " + points["level"])
    columns = {
        "question": rows["human_question"],
        "points": rows["n_points"],
        "Kendall": rows["kendall"],
        "Spearman": rows["spearman"],
        "its interval": with_interval(rows.assign(value=0), 2).str.partition(" ")[2],
        "p": rows["p"].map("{:.3f}".format, na_action="ignore"),
    }
    return shown("Quoted", "; ".join(points["source"].unique()), columns, 2)


def fetv_html(chapter: Chapter, table: pd.DataFrame) -> HTML:
    quoted = tables.published(chapter, "fetv_alignment_correlation").set_index("metric")
    rows = (
        table[table["level"] == "video"].set_index(["videos", "statistic", "metric"]).sort_index()
    )
    rows = rows.assign(text=with_interval(rows))
    order = [*quoted.index, HUMAN]
    columns = {
        "tau-c, quoted": quoted["kendall_tau_c"].reindex(order),
        "tau-c": rows["value"][fetv.ALL, "kendall_tau_c"],
        "Spearman, quoted": quoted["spearman"],
        "Spearman": rows["text"][fetv.ALL, "spearman"],
        "Spearman, generated videos only": rows["text"][fetv.GENERATED, "spearman"],
    }
    source = f"{quoted['source'].iloc[0]}; {table['source'].iloc[0]}"
    return shown("Quoted and recomputed", source, columns)


def by_scorer(table: pd.DataFrame, statistic: str | None = None) -> pd.DataFrame:
    """Indexed by scorer and metric. By default, the statistic that the paper has for the cell."""
    usual = map(videobench.published_statistic, table["metric"], table["scorer"])
    rows = table[table["statistic"] == (statistic or list(usual))]
    return rows.set_index(["scorer", "metric"])


def quoted_alignment(chapter: Chapter) -> pd.Series:
    """Indexed alike. VBench has two metrics for motion, with one figure."""
    table = tables.published(chapter, "videobench_human_alignment")
    names = {"Video-Bench": JUDGE, "VBench": videobench.VBENCH, "ComBench": videobench.COMBENCH}
    keys = [table["benchmark"].map(names), "videobench." + table["metric_id"]]
    return table.groupby(keys)["spearman"].first().rename_axis(["scorer", "metric"])


def _turned(table: pd.DataFrame, measured: Measured) -> pd.DataFrame:
    """Per video, and so that above 0 is agreement with the raters."""
    rows = table[table["level"] == "video"].copy()
    described = measured.result.run["metrics"]
    lower = rows["metric"].isin([m for m in described if not described[m]["higher_is_better"]])
    rows.loc[lower, ["value", "ci_low", "ci_high"]] = -rows.loc[
        lower, ["value", "ci_high", "ci_low"]
    ].to_numpy()
    return rows


def leaders(table: pd.DataFrame, measured: Measured) -> dict[str, str]:
    """For each question, as text."""
    rows = _turned(table, measured).query("metric != @HUMAN").sort_values("value", ascending=False)
    texts = rows["metric"] + " at " + with_interval(rows, 2)
    return {str(q): " and ".join(own.head(2)) for q, own in texts.groupby(rows["question"])}


def ratings_html(table: pd.DataFrame, measured: Measured) -> HTML:
    def column(level: str, question: str) -> pd.Series:
        rows = table[(table["level"] == level) & (table["question"] == question)]
        return with_interval(rows.set_index("metric"), 2)

    columns = {name.replace("_", " "): column("video", name) for name in fetv.QUESTIONS}
    columns["temporal quality, within a generator"] = column(fetv.WITHIN, fetv.TEMPORAL)
    return shown("Measured", f"Spearman; {measured.label}", columns)


@mpl.rc_context(figures.STYLE)
def ratings_plot(chapter: Chapter, table: pd.DataFrame, measured: Measured) -> None:
    """A panel per question and a row per metric."""
    rows = _turned(table, measured)
    others = {HUMAN: CEILING} | {name: f"{name}, the authors'" for name in fetv.BESIDE_OURS}
    names = list(dict.fromkeys([*others, *rows["metric"]]))
    size = 9.5, 1 + 0.21 * len(names)
    figure, panels = pyplot.subplots(1, 3, sharey=True, figsize=size, layout="constrained")
    for panel, question in zip(panels, fetv.QUESTIONS, strict=True):
        own = rows[rows["question"] == question].set_index("metric").reindex(names)
        clear = own["ci_low"] * own["ci_high"] > 0
        colours = np.where(clear, np.where(own["value"] > 0, *COLOURS[:2]), "#999999")
        panel.axvline(0, color="black", linewidth=0.6)
        panel.hlines(range(len(names)), own["ci_low"], own["ci_high"], colours.tolist())
        panel.scatter(own["value"], range(len(names)), 14, colours.tolist())
        panel.set(title=question.replace("_", " "), xlim=(-1, 1), xticks=[-0.5, 0, 0.5, 1])
        panel.grid(axis="y", color="#eeeeee")
        panel.set_axisbelow(True)
    panels[0].set_yticks(range(len(names)), [others.get(name, name) for name in names], size=8)
    panels[0].set_ylim(len(names), -1)
    figure.supxlabel(
        "Spearman with the mean rating, turned so that right is agreement (measured)", size=10
    )
    seaborn.despine(figure)
    figures.finish(chapter, "ratings", figure)
