"""How Video-Bench's judge agrees with its released ratings, and its raters with each other."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from kinemetric.book.videobench_paper import JUDGE, WORKING, authors_scores, per_video
from kinemetric.stats.agreement import krippendorff_alpha
from kinemetric.stats.correlation import spearman
from kinemetric.stats.intervals import Floats, bootstrap_interval, draws, percentiles, weighted_mean
from kinemetric.suites.videobench.dimensions import ALIGNMENT, BY_METRIC

PLAIN, COMBENCH, VBENCH, CONSTANT = "gpt4o_eval", "combench_style", "baseline_score", "constant"
SCORERS = {
    JUDGE: "Video-Bench's judge",
    PLAIN: "plain GPT-4o",
    COMBENCH: "ComBench",
    VBENCH: "VBench's metric",
    CONSTANT: "a constant",
}
OF_MEAN, OF_THREE, OF_FOUR = "group_rho_vs_mean", "group_rho_first3_raters", "group_rho_4_raters"
POOLED = "pooled_spearman"
TIE_SHARE = 0.1
SOURCE = f"the ratings in Video-Bench's repository at d40b917, and {WORKING}"


def rated_scores() -> pd.DataFrame:
    """The working repository's own ratings are not the released ones, and are never read."""
    released = per_video("data/human_anno/{upstream}.json", ["human_anno"])
    scores = authors_scores(*(name for name in SCORERS if name != CONSTANT))
    keys = ["metric", "model", "video"]
    return scores.merge(released[[*keys, "human_anno"]], on=keys, validate="1:1").assign(constant=1)


def group_rho(scores: Floats, ratings: Floats) -> Floats:
    """The paper's statistic for each row: Spearman's formula with no correction for ties."""
    gaps = stats.rankdata(scores, axis=-1) - stats.rankdata(ratings, axis=-1)
    count = scores.shape[-1]
    return 1 - 6 * (gaps**2).sum(-1) / (count * (count**2 - 1))


def tied(scores: Floats) -> Floats:
    """In each row, a score ties with the one below if they differ by under a tenth of the range.

    As in the paper's figures, a row of equal scores has no range, and so is ranked in file order.
    """
    order = np.argsort(scores, kind="stable")
    rising = np.take_along_axis(scores, order, 1)
    steps = np.diff(rising, prepend=rising[:, :1]) >= TIE_SHARE * np.ptp(scores, 1, keepdims=True)
    return np.take_along_axis(steps.cumsum(1, float), np.argsort(order), 1)


def published_statistic(metric: str, scorer: str) -> str:
    """Which form the paper's table has in that cell."""
    return OF_MEAN if BY_METRIC[metric].group == ALIGNMENT and scorer != VBENCH else OF_THREE


def alignment() -> pd.DataFrame:
    rows = []
    for metric, own in rated_scores().groupby("metric", sort=False):
        shape = own["group"].nunique(), -1
        ratings = np.stack(list(own["human_anno"])).astype(float)
        by_rater = ratings.T.reshape(len(ratings.T), *shape)
        prompts = pd.factorize(own["prompt"])[0]
        count, of_groups = prompts.max() + 1, prompts.reshape(shape)[:, 0]
        for scorer in (name for name in SCORERS if own[name].notna().all()):
            values = own[scorer].to_numpy(float)
            grid = tied(values.reshape(shape)) if scorer == VBENCH else values.reshape(shape)
            each = group_rho(grid, by_rater)
            forms = {OF_MEAN: group_rho(grid, by_rater.mean(0)), OF_THREE: each[:3].mean(0)}
            for name, rho in (forms | {OF_FOUR: each.mean(0)}).items():
                interval = bootstrap_interval(weighted_mean, rho, np.ones_like(rho), of_groups, 0)
                rows.append((metric, scorer, name, rho.mean(), *interval))
            if scorer != CONSTANT:
                pair = values, ratings.mean(1)
                drawn = [spearman(*pair, t[:, prompts]) for t in draws(count, 0, len(values))]
                interval = percentiles(np.hstack(drawn), count)
                rows.append((metric, scorer, POOLED, spearman(*pair)[0], *interval))
    columns = ["metric", "scorer", "statistic", "value", "ci_low", "ci_high"]
    return pd.DataFrame(rows, columns=columns).round(6).assign(source=SOURCE)


def agreement() -> pd.DataFrame:
    rows = []
    for metric, own in rated_scores().groupby("metric", sort=False):
        raters = np.stack(list(own["human_anno"]), 1).astype(float)
        plus = {name: np.vstack([raters, own[name].to_numpy(float)]) for name in (JUDGE, PLAIN)}
        pairs = [spearman(first, second)[0] for first, second in combinations(raters, 2)]
        rows.append(
            {
                "metric": metric,
                "zeros": int((raters == 0).sum()),
                "alpha_interval": krippendorff_alpha(raters),
                "alpha_ordinal": krippendorff_alpha(raters, "ordinal"),
                "alpha_interval_zero_as_missing": krippendorff_alpha(
                    np.where(raters, raters, np.nan)
                ),
                "alpha_interval_plus_judge": krippendorff_alpha(plus[JUDGE]),
                "alpha_interval_plus_plain": krippendorff_alpha(plus[PLAIN]),
                "pooled_spearman_rater_pairs": np.mean(pairs),
            }
        )
    return pd.DataFrame(rows).round(6).assign(source=SOURCE)
