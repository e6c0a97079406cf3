"""What VBench's published scores show once their totals are computed again."""

import numpy as np
import pandas as pd
from IPython.display import HTML, Image

from kinemetric.book import tables
from kinemetric.book.chapter import Chapter
from kinemetric.book.figures import write_if_changed
from kinemetric.report import plots
from kinemetric.report.grid import Grid
from kinemetric.results.files import csv_text
from kinemetric.results.vbench_totals import TOTAL, totals
from kinemetric.suites import vbench_boards
from kinemetric.suites.vbench.dimensions import DIMENSIONS, PARTS, QUALITY, SEMANTIC, Part
from kinemetric.totals import SHOWN

FILE = "vbench_t2v_scores"
TOTALS = [TOTAL, *PARTS, "I2V"]
WEIGHT_DRAWS = 2000


def printed(chapter: Chapter, file: str = FILE) -> pd.DataFrame:
    """A row per model, times 100, the best first."""
    table = tables.published(chapter, file).set_index("model")
    table = table.rename(columns={name.lower(): name for name in TOTALS})
    return table.filter([*TOTALS, *vbench_boards.DIMENSIONS]).sort_values(TOTAL, ascending=False)


def recomputed(table: pd.DataFrame, parts: dict[str, Part] = PARTS) -> pd.DataFrame:
    return 100 * pd.DataFrame(totals(dict(table / 100), parts))


def beside_printed(chapter: Chapter, table: pd.DataFrame, ours: pd.DataFrame, name: str) -> HTML:
    columns: dict[str, pd.Series] = {}
    for total in [TOTAL, *ours.columns.drop(TOTAL)]:
        columns |= {f"{total}, quoted": table[total], f"{total}, recomputed": ours[total]}
    both = pd.DataFrame(columns)
    both["largest difference"] = (ours - table[ours.columns]).abs().max(axis=1)
    write_if_changed(chapter.out / f"{name}.csv", csv_text(both.round(4).reset_index()))
    detail = "×100, from the dimensions printed in the papers that data/published names"
    return HTML(tables.indexed_html("Quoted and recomputed", detail, both, 2, "model"))


def radar(chapter: Chapter, table: pd.DataFrame) -> Image:
    values = table[list(DIMENSIONS)].div(100).melt(var_name="metric", ignore_index=False)
    figure = plots.radar_plot(Grid(values.reset_index(), dict.fromkeys(DIMENSIONS, SHOWN)))
    assert figure
    write_if_changed(chapter.figures / "vbench_radar.svg", plots.image(figure, "svg").decode())
    return Image(plots.image(figure), alt="The quoted dimensions of some models, as a radar plot")


def reweighted(table: pd.DataFrame) -> pd.DataFrame:
    """The ranking under other weights, beside the leaderboard's."""

    def parts(quality: float = 0.8, motion: float = 0.5) -> dict[str, Part]:
        columns = QUALITY | {"dynamic_degree": QUALITY["dynamic_degree"]._replace(weight=motion)}
        return {"Quality": Part(quality, columns), "Semantic": Part(1 - quality, SEMANTIC)}

    choices = {
        "the leaderboard's": parts(),
        "Quality alone": parts(1),
        "Semantic alone": parts(0),
        "Quality and Semantic alike": parts(0.5),
        "all sixteen dimensions alike": parts(7 / 16, 1),
        "no dynamic degree": parts(motion=0),
        "dynamic degree at full weight": parts(motion=1),
    }
    ranks = pd.DataFrame({name: recomputed(table, each)[TOTAL] for name, each in choices.items()})
    ranks = ranks.rank(ascending=False)
    moves = ranks.sub(ranks.iloc[:, 0], axis=0).abs()
    return pd.DataFrame(
        {
            "first": ranks.idxmin(),
            "Spearman": ranks.corrwith(ranks.iloc[:, 0]),
            "mean move": moves.mean(),
            "largest move": moves.max().astype(int),
        }
    )


def rank_ranges(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each rank, when every dimension's weight in the Total is scaled by between ½ and 2."""
    base = recomputed(table)[TOTAL]
    shares = np.array(
        [base - recomputed(table.assign(**{name: 0.0}))[TOTAL] for name in DIMENSIONS]
    )
    factors = 2 ** np.random.default_rng(seed).uniform(-1, 1, (WEIGHT_DRAWS, len(shares)))
    ranks = pd.DataFrame(factors @ shares, columns=table.index).rank(axis=1, ascending=False)
    return pd.DataFrame(
        {
            "rank": base.rank(ascending=False),
            "best": ranks.quantile(0.025, interpolation="lower"),
            "worst": ranks.quantile(0.975, interpolation="higher"),
        }
    ).astype(int)


def win_ratios(chapter: Chapter) -> tuple[pd.DataFrame, str]:
    """For each dimension: each model's win ratio by people and by VBench, and Pearson's r."""
    rows = tables.published(chapter, "vbench_human_win_ratios")
    people, metric = (
        rows.pivot(index="dimension", columns="model", values=f"{by}_win_ratio")
        for by in ("human", "vbench")
    )
    cells = people.map("{:.2f}".format) + " / " + metric.map("{:.2f}".format)
    cells = cells.rename_axis(columns=None)
    return cells.assign(**{"Pearson's r": people.corrwith(metric, axis=1)}), rows["source"][0]
