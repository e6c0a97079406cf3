"""A chapter's tables, each marked as quoted or measured, and written as CSV and LaTeX."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from IPython.display import HTML

from kinemetric.book.chapter import Chapter, Measured
from kinemetric.report.grid import NO_VALUE, Grid, Heading
from kinemetric.report.latex import latex_table
from kinemetric.report.page import table_html
from kinemetric.results.files import csv_text
from kinemetric.storage import write_atomically
from kinemetric.suites.metric import Options, official_name
from kinemetric.suites.registry import METRICS

NAMES_SHOWN = 4


def forms(measured: Measured, names: Sequence[str]) -> dict[str, Any]:
    """The run's entries for these official names, in whichever form it measured them."""
    described = measured.result.run["metrics"]
    return {m: described[m] for name in names for m in described if official_name(m) == name}


def value(measured: Measured, model: str, name: str) -> str:
    """One cell as text, for prose. It names the stand-in, if one was used."""
    summary = measured.result.summary.set_index(["model", "metric"])["value"]
    for metric, facts in forms(measured, [name]).items():
        text = Heading(metric, **facts).format(summary.get((model, metric), math.nan))
        return f"{text} ({metric.removeprefix(name)})" if metric != name else text
    return "not measured"


def published(chapter: Chapter, name: str) -> pd.DataFrame:
    return pd.read_csv(chapter.root / "data" / "published" / f"{name}.csv")


def quoted(
    figures: pd.DataFrame, names: Sequence[str], kind: str = "Quoted", **options: Any
) -> HTML:
    """Other people's figures, made under `options`, or ours recomputed from their scores."""
    facts = {name: METRICS[name].display(Options(**options)) for name in names}
    return figures_html(figures, facts, kind)


def figures_html(figures: pd.DataFrame, facts: Mapping[str, Any], kind: str) -> HTML:
    sources = "; ".join(figures["source"].unique())
    return HTML(caption(kind, sources) + table_html(Grid(figures, facts), by_model=True))


def measured(chapter: Chapter, name: str, parts: Sequence[Measured], names: Sequence[str]) -> HTML:
    """A row per model. Parts that were measured in unlike ways get tables of their own."""
    names = [name for name in names if name in chapter.asked]
    alike: dict[object, list[Measured]] = {}
    for part in parts:
        if described := forms(part, names):
            alike.setdefault(tuple(f["signature"] for f in described.values()), []).append(part)
    pages: list[str] = []
    summaries, latex = [], []
    for group in alike.values():
        described = forms(group[0], names)
        summary = pd.concat([part.result.summary for part in group], ignore_index=True)
        summary = summary[summary["metric"].isin(list(described))]
        grid = Grid(summary, described)
        label = " and ".join(dict.fromkeys(part.label for part in group))
        kind = (
            "Measured in another way, so not comparable with the rows above"
            if pages
            else "Measured"
        )
        pages.append(caption(kind, label) + table_html(grid, by_model=True))
        summaries.append(summary)
        latex.append(f"% {kind}: {group[-1].origin}\n{latex_table(grid)}")
    if not pages:
        for suffix in ("csv", "tex"):
            (chapter.out / f"{name}.{suffix}").unlink(missing_ok=True)
        return HTML("<p>None of this table's metrics or models was asked for.</p>")
    write_atomically(chapter.out / f"{name}.csv", csv_text(pd.concat(summaries)))
    write_atomically(chapter.out / f"{name}.tex", "\n".join(latex))
    return HTML("".join(pages))


def ranking(parts: Sequence[Measured], names: Sequence[str]) -> HTML:
    """Each column's models, the best first."""
    orders = {}
    for part in parts:
        summary = part.result.summary.dropna(subset="value")
        for metric, facts in forms(part, names).items():
            rows = summary[summary["metric"] == metric]
            rows = rows.sort_values("value", ascending=not facts["higher_is_better"])
            orders[Heading(metric, **facts).column] = ", ".join(rows["model"])
    table = pd.DataFrame(orders.items(), columns=["column", "models, the best first"])
    return HTML(caption("Measured", "the order of the values above") + frame_html(table))


def problems(parts: Sequence[Measured]) -> HTML:
    """Videos that are left out of a mean or carry a note, and why."""
    if not parts:
        return HTML("")
    scores = pd.concat([part.result.scores for part in parts])
    rows = scores[scores["reason"] != ""].groupby(["status", "reason"])
    table = rows[["model", "video", "metric"]].agg(_some).reset_index()
    return HTML(
        frame_html(table) if len(table) else "<p>Every video has a value for every metric.</p>"
    )


def beside_paper(
    parts: Sequence[Measured], figures: pd.DataFrame, same_as: Mapping[str, str]
) -> HTML:
    """Ours and the paper's, for models in both. Stand-ins have other names, and so drop out."""
    ours = pd.concat([part.result.summary for part in parts])
    ours["row"] = ours["model"].replace(dict(same_as))
    theirs = figures.rename(columns={"model": "row", "value": "quoted"})
    both = ours.rename(columns={"value": "measured"}).merge(theirs, on=["row", "metric"])
    both["difference"] = both["measured"] - both["quoted"]
    columns = ["model", "metric", "quoted", "measured", "difference"]
    return HTML(caption("Quoted and measured", "unscaled values") + frame_html(both[columns]))


def stand_in_agreement(portable: Measured, official: Measured, names: Sequence[str]) -> HTML:
    """How alike each stand-in and its official form rank the same videos."""
    scores = pd.concat([portable.result.scores, official.result.scores])
    values = scores.pivot_table("value", ["model", "video"], "metric", "first")
    rows = []
    for metric in sorted(forms(portable, names) | forms(official, names)):
        name = official_name(metric)
        if name != metric and name in values:
            pair = values[[metric, name]].dropna()
            rows.append((metric, len(pair), pair[metric].corr(pair[name], method="spearman")))
    table = pd.DataFrame(rows, columns=["stand-in", "videos", "Spearman with the official form"])
    return HTML(caption("Measured", official.label) + frame_html(table, 2))


def _some(names: pd.Series) -> str:
    shown, more = names.unique()[:NAMES_SHOWN], names.nunique() - NAMES_SHOWN
    return ", ".join(shown) + (f" and {more} more" if more > 0 else "")


def caption(kind: str, detail: str) -> str:
    return f"<p><b>{kind}.</b> <small>{html.escape(detail)}</small></p>"


def paragraphs(*lines: str) -> str:
    return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def indexed_html(
    kind: str, source: str, table: pd.DataFrame, decimals: int, heading: str = ""
) -> str:
    """With its caption, and with its index as the first column."""
    return caption(kind, source) + frame_html(table.reset_index(names=heading), decimals)


def frame_html(table: pd.DataFrame, decimals: int = 4) -> str:
    body = table.to_html(
        index=False,
        border=0,
        justify="left",
        na_rep=NO_VALUE,
        float_format=f"{{:.{decimals}f}}".format,
    )
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">{body}</div>'
