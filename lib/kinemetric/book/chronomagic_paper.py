"""ChronoMagic-Bench's published tables, and what can be recomputed from them and its features."""

import numpy as np
import pandas as pd
from IPython.display import HTML
from scipy import stats

from kinemetric.book import tables
from kinemetric.book.chapter import Chapter, Measured
from kinemetric.suites.chronomagic import amplitude
from kinemetric.suites.chronomagic.prompts import released_features
from kinemetric.suites.chronomagic.umt import subset_distances

# Each published column's heading and decimals, and the metric of ours that is defined alike.
COLUMNS = {
    "umt_fvd": ("UMT-FVD", 2, "chronomagic.umt_fvd"),
    "umtscore": ("UMTScore", 3, "chronomagic.umtscore"),
    "mtscore": ("MTScore", 3, "chronomagic.mtscore"),
    "chscore": ("CHScore", 2, "chronomagic.chscore_leaderboard"),
    "gpt4o_mtscore": ("GPT4o-MTScore", 2, "chronomagic.gpt4o_mtscore"),
}
TITLES = {column: title for column, (title, _, _) in COLUMNS.items()}
LOWER_IS_BETTER = "umt_fvd"


def paper_table(chapter: Chapter, prompt_set: str) -> pd.DataFrame:
    return tables.published(chapter, f"chronomagic_paper_{prompt_set}").set_index("model")


def quoted(table: pd.DataFrame) -> HTML:
    facts = {
        name: {
            "title": title,
            "decimals": decimals,
            "factor": 1,
            "higher_is_better": name != LOWER_IS_BETTER,
        }
        for name, (title, decimals, _) in COLUMNS.items()
    }
    figures = table.reset_index().melt(["model", "source"], list(COLUMNS), "metric")
    return tables.figures_html(figures, facts, "Quoted")


def recomputed(table: pd.DataFrame, source: str, decimals: int = 2) -> HTML:
    shown = table.rename(columns=TITLES, index=TITLES).rename_axis(index=None, columns=None)
    return HTML(tables.indexed_html("Recomputed", source, shown, decimals))


def ranks(table: pd.DataFrame) -> pd.DataFrame:
    """1 is the best, and tied models share the better rank."""
    return (
        table[list(COLUMNS)]
        .apply(lambda c: c.rank(method="min", ascending=c.name == LOWER_IS_BETTER))
        .astype(int)
    )


def groups(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """Two groups' means, and the chance of such a gap if the labels were dealt out at random."""
    members = {
        f"{name} ({len(rows)} models)": rows[list(COLUMNS)] for name, rows in table.groupby(by)
    }
    test = stats.permutation_test(
        [rows.to_numpy() for rows in members.values()],
        lambda first, second, axis: first.mean(axis) - second.mean(axis),
        n_resamples=np.inf,  # type: ignore[call-overload]
    )
    means = {name: rows.mean() for name, rows in members.items()}
    return pd.DataFrame(means | {"p, two-sided": pd.Series(test.pvalue, list(COLUMNS))}).T


def prompt_sets(larger: pd.DataFrame, smaller: pd.DataFrame) -> pd.DataFrame:
    """How the columns move from 1,649 prompts to 150, over the models that are in both tables."""
    first, second = larger[list(COLUMNS)].align(smaller[list(COLUMNS)], join="inner")
    rows = {
        "Spearman": first.corrwith(second, method="spearman"),
        "mean change": (second - first).mean(),
        "largest move in rank": (ranks(first) - ranks(second)).abs().max(),
    }
    return pd.DataFrame(rows).T


def real_against_real() -> pd.DataFrame:
    """UMT-FVD's 28 distances between sets that are equally real."""
    larger, smaller = (released_features(name).features for name in ("1649", "150"))
    shuffled = larger[np.random.default_rng(0).permutation(len(larger))]
    pairs = {
        "the 150 against the 1,649": (smaller, larger),
        "one random half of the 1,649 against the other": shuffled.chunk(2),
    }
    rows = [
        (name, size, seed, distance)
        for name, pair in pairs.items()
        for (size, seed), distance in subset_distances(*pair).items()
    ]
    table = pd.DataFrame(rows, columns=["sets", "size", "seed", "distance"]).round(4)
    return table.assign(
        source="the reference features in ChronoMagic-Bench's repository at e6b75ff"
    )


def beside_paper(measured: Measured, paper: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each value beside the paper's, and each column's rank correlation. Stand-ins drop out."""
    names = {metric: column for column, (_, _, metric) in COLUMNS.items()}
    summary = measured.result.summary
    usual = [
        name for name, facts in measured.result.run["metrics"].items() if not facts.get("mark")
    ]
    ours = summary[summary["metric"].isin(names.keys() & usual)]
    theirs = paper.reset_index().melt("model", list(COLUMNS), "column", "quoted")
    both = ours.assign(column=ours["metric"].map(names)).merge(theirs, "left", ["model", "column"])
    both = both.rename(columns={"value": "measured"}).sort_values("column", kind="stable")
    both["difference"] = (both["measured"] - both["quoted"]).mask(both["column"] == "mtscore")
    agreement = [
        (TITLES[str(column)], len(rows), rows["measured"].corr(rows["quoted"], "spearman"))
        for column, rows in both.dropna(subset=["measured", "quoted"]).groupby("column")
    ]
    both["column"] = both["column"].map(TITLES)
    return (
        both[["column", "model", "n", "measured", "quoted", "difference"]],
        pd.DataFrame(agreement, columns=["column", "models", "Spearman with the paper"]),
    )


def beside_paper_html(values: pd.DataFrame, agreement: pd.DataFrame) -> str:
    if agreement.empty:
        return "<p>Only the paper's models, on official networks, are set beside its figures.</p>"
    caption = tables.caption("Measured and quoted", amplitude.CAVEAT)
    return caption + tables.frame_html(values, 3) + tables.frame_html(agreement, 2)
