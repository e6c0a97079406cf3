"""Video-Bench's leaderboard, as printed and from its authors' per-video scores."""

import json
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from IPython.display import HTML

from kinemetric.book import tables
from kinemetric.book.chapter import Chapter
from kinemetric.book.pinned import pinned
from kinemetric.results.summary import summarise
from kinemetric.stats.intervals import LEVEL, RESAMPLES
from kinemetric.suites.metric import Options
from kinemetric.suites.registry import METRICS
from kinemetric.suites.videobench.dimensions import ALIGNMENT, BY_METRIC, DIMENSIONS
from kinemetric.suites.videobench.prompts import SAMPLES, suite_prompts

JUDGE = "multiagent_score"
WORKING = "the per-video scores in the authors' working repository, HighlyHumanLikeVEB at 87343bd"
RANKS = {
    "quality_avg_rank": [d.metric for d in DIMENSIONS if d.group != ALIGNMENT],
    "alignment_avg_rank": [d.metric for d in DIMENSIONS if d.group == ALIGNMENT],
    "overall_avg_rank": list(BY_METRIC),
}
QUALITY_COLUMNS = [*RANKS["quality_avg_rank"], "quality_avg_rank"]
ALIGNMENT_COLUMNS = [*RANKS["alignment_avg_rank"], "alignment_avg_rank", "overall_avg_rank"]


def per_video(pattern: str, fields: Sequence[str]) -> pd.DataFrame:
    """A row per dimension and video, from the files whose `{stem}` or `{upstream}` is its name."""
    rows = []
    for each in DIMENSIONS:
        (path,) = pinned(pattern.format(stem=each.stem, upstream=each.upstream))
        # The files order their generators differently, so values are taken by name.
        rows += [
            (
                each.metric,
                model,
                PurePosixPath(video).name,
                group["prompt_en"],
                number,
                *(group.get(field, {}).get(model) for field in fields),
            )
            for number, group in enumerate(json.loads(path.read_bytes()))
            for model, video in group["videos"].items()
        ]
    return pd.DataFrame(rows, columns=["metric", "model", "video", "prompt", "group", *fields])


def authors_scores(*scorers: str) -> pd.DataFrame:
    return per_video("Human_anno/*{stem}.json", scorers)


def average_ranks(means: pd.DataFrame) -> pd.DataFrame:
    """From a row per draw and model. As published: on two decimals, and ties share the best."""
    ranks = means.round(2).groupby(level="draw").rank(method="min", ascending=False)
    held = {name: metrics for name, metrics in RANKS.items() if set(metrics) <= set(means)}
    return pd.DataFrame({name: ranks[own].mean(axis=1, skipna=False) for name, own in held.items()})


def with_ranks(summary: pd.DataFrame, scores: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The rank columns' intervals draw the same prompts for every model and dimension."""
    scored = scores.dropna(subset="value").assign(
        folder=lambda rows: rows["metric"].map(lambda name: BY_METRIC[name].folder)
    )
    generator, draws = np.random.default_rng(seed), []
    for _, rows in scored.groupby("folder"):
        by_prompt = rows.groupby(["prompt", "metric", "model"])["value"]
        sums, counts = (by_prompt.agg(f).unstack([1, 2], fill_value=0) for f in ("sum", "size"))
        times = generator.multinomial(len(sums), [1 / len(sums)] * len(sums), RESAMPLES)
        # Draw 0 is the sample itself.
        weights = pd.DataFrame([np.ones(len(sums)), *times], columns=sums.index)
        draws.append((weights @ sums / (weights @ counts)).rename_axis("draw").stack("model"))
    ranks = average_ranks(pd.concat(draws, axis=1)) if draws else pd.DataFrame()
    if ranks.empty or summary["model"].nunique() < 2:
        return summary
    own = ranks.stack().rename_axis(["draw", "model", "metric"]).groupby(["model", "metric"])
    ends = {"ci_low": (1 - LEVEL) / 2, "ci_high": (1 + LEVEL) / 2}
    columns = {"value": own.first(skipna=False)} | {e: own.quantile(q) for e, q in ends.items()}
    added = pd.DataFrame(columns).reset_index().assign(n=0, n_missing=0)
    return pd.concat([summary, added], ignore_index=True)


def leaderboard() -> pd.DataFrame:
    scores = authors_scores(JUDGE).rename(columns={JUDGE: "value"})
    scores = scores.assign(weight=1.0, status="ok", signature="")
    summary = summarise(scores, METRICS, 0).drop(columns="signature")
    return with_ranks(summary, scores, 0).round(6).assign(source=WORKING)


def printed(chapter: Chapter) -> pd.DataFrame:
    table = tables.published(chapter, "videobench_leaderboard").drop(columns="model")
    names = {"model_id": "model"} | {each.id: each.metric for each in DIMENSIONS}
    return table.rename(columns=names).melt(["model", "source"], var_name="metric")


def leaderboard_html(figures: pd.DataFrame, kind: str, *groups: Sequence[str]) -> HTML:
    """A table for each group of columns, with the models in order of name."""
    facts = {name: METRICS[name].display(Options()) for name in BY_METRIC}
    for name in RANKS:
        title = f"{name.partition('_')[0].title()} rank"
        facts[name] = {"title": title, "decimals": 2, "factor": 1, "higher_is_better": False}
    rows = figures.drop(columns=["n", "n_missing"], errors="ignore").sort_values("model")
    pages = (tables.figures_html(rows, {n: facts[n] for n in names}, kind) for names in groups)
    return HTML("".join(str(page.data) for page in pages))


def differences(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """The cells that do not come back to two decimals."""
    both = theirs.merge(ours, on=["model", "metric"], suffixes=("", "_ours"))
    both = both.rename(columns={"value": "quoted", "value_ours": "recomputed"})
    both["difference"] = both["recomputed"] - both["quoted"]
    columns = ["metric", "model", "quoted", "recomputed", "difference"]
    return both.loc[both["difference"].abs() > 0.005, columns]


def calls() -> pd.DataFrame:
    prompts = suite_prompts()
    rows = [
        (d.title, f"1 to {d.top}", p.name, len(own), len(own) * SAMPLES * p.calls)
        for d in DIMENSIONS
        if (p := METRICS[d.metric].procedure) and (own := prompts[d.folder])
    ]
    table = pd.DataFrame(rows, columns=["dimension", "scale", "procedure", "prompts", "calls"])
    return table.assign(source="the prompt list in Video-Bench's repository at d40b917")
