"""The tables of a comparison: a row per pair of models, and each model's standing."""

import math

import numpy as np
import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.results.runs import Runs
from kinemetric.results.summary import aggregate_of, rows_by
from kinemetric.stats.intervals import LEVEL, Sample
from kinemetric.stats.paired import differences, p_values, prompts_needed

MAX_PAIRS = 20_000
NAMES = ["metric", "model", "other"]
FIGURES = ["difference", "ci_low", "ci_high", "win_rate", "prompts"]


def pair_table(runs: Runs, seed: int) -> pd.DataFrame:
    """In each row, `model` is the better of the two on the prompts that they share."""
    scores = runs.scores[runs.scores["status"] == "ok"]
    cells = rows_by(scores, "metric", "model")
    models = {name: [model for metric, model in cells if metric == name] for name in runs.facts}
    if (count := sum(math.comb(len(own), 2) for own in models.values())) > MAX_PAIRS:
        raise SetupError(
            f"That is {count:,} comparisons, and the limit is {MAX_PAIRS:,}. "
            "Choose fewer with --metrics or --models."
        )
    # Numbered alike for all metrics, so that one permutation serves the whole family of tests.
    prompts, texts = pd.factorize(scores["prompt"])
    prompts = np.argsort(np.argsort(np.asarray(texts, object)))[prompts]
    values, weights = scores["value"].to_numpy(), scores["weight"].to_numpy()
    rows, family, uneven, lopsided = [], [], [], []
    for name, own in models.items():
        aggregate, higher = aggregate_of(name, runs.metrics), runs.facts[name]["higher_is_better"]
        places = [cells[name, model] for model in own]
        samples = [Sample(aggregate, values[at], weights[at], prompts[at]) for at in places]
        if len({np.bincount(sample.groups).astype(bool).tobytes() for sample in samples}) > 1:
            uneven.append(name)
        counts = np.array([np.bincount(s.groups, minlength=len(texts)) for s in samples])
        if len(own) > 1 and ((counts > 0) & (counts < counts.max(0))).any():
            lopsided.append(name)
        for (i, j), d in differences(samples, len(texts), seed).items():
            wins = d.above if higher else 1 - d.above
            if d.value < 0 if higher else d.value > 0:
                row = own[j], own[i], -d.value, -d.ci_high, -d.ci_low, 1 - wins
            else:
                row = own[i], own[j], d.value, d.ci_low, d.ci_high, wins
            rows.append((name, *row, d.prompts))
            family.append(d)
    if uneven:
        runs.notes.append(
            f"The models' values rest on different prompts for {', '.join(uneven)}. "
            "Paired differences use only the shared ones."
        )
    if lopsided:
        runs.notes.append(
            f"The models have unequal numbers of videos to a prompt for {', '.join(lopsided)}. "
            "In a paired difference a prompt weighs the same for each, and on skewed scores p "
            "may be too small."
        )
    table = pd.DataFrame(rows, columns=[*NAMES, *FIGURES])
    table = table.astype(
        dict.fromkeys(FIGURES, float) | dict.fromkeys(NAMES, str) | {"prompts": int}
    )
    table[["p_value", "p_adjusted"]] = p_values(family)
    tests = int(table["p_value"].count())
    table["prompts_needed"] = [prompts_needed(d.value, d.spread, tests) for d in family]
    return table


def different(pairs: pd.DataFrame) -> pd.Series:
    return pairs["p_adjusted"] <= 1 - LEVEL


def standings(summary: pd.DataFrame, pairs: pd.DataFrame, runs: Runs) -> pd.DataFrame:
    """A model may have any rank that the tests leave open. What was not tested leaves all open."""
    table = summary.set_index(["metric", "model"], drop=False)
    signs = [1 if runs.facts[name]["higher_is_better"] else -1 for name in summary["metric"]]
    merit = (table["value"] * signs).groupby(level="metric")
    losing = pairs.assign(model=pairs["other"], win_rate=1 - pairs["win_rate"])
    beats, beaten = (
        side[different(pairs)]
        .groupby(["metric", "model"])
        .size()
        .reindex(table.index, fill_value=0)
        for side in (pairs, losing)
    )
    scored = table["value"].notna()
    # The rank is over a model's own prompts and the tests over shared ones, so they can disagree.
    rank = merit.rank(method="min", ascending=False)
    return table.assign(
        rank=rank,
        rank_best=(1 + beaten).clip(upper=rank).where(scored),
        rank_worst=(merit.transform("count") - beats).clip(lower=rank).where(scored),
        win_rate=pd.concat([pairs, losing]).groupby(["metric", "model"])["win_rate"].mean(),
    ).reset_index(drop=True)
