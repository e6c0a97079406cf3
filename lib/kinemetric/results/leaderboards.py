"""Published leaderboards, and whether a measured value may stand among their rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from kinemetric.results.runs import Runs, parts
from kinemetric.suites.metric import Options, official_name
from kinemetric.suites.registry import METRICS
from kinemetric.suites.vbench.dimensions import DIMENSIONS

# A wheel holds the tables inside the package. In a clone they are under data/.
_PACKAGE = Path(__file__).parents[1]
PUBLISHED = _PACKAGE / "published"
PUBLISHED = PUBLISHED if PUBLISHED.is_dir() else _PACKAGE.parents[1] / "data" / "published"
CHSCORE, FVD = "chronomagic.chscore_leaderboard", "chronomagic.umt_fvd"
MEASURED = " (measured)"


@dataclass(frozen=True)
class Board:
    file: str
    sizes: Mapping[str, int]
    """Its metrics, each with the number of prompts, or of videos, behind a published value."""
    caveat: str = ""
    counted: str = "prompt"
    prompt_set: int = 0
    factor: float = 1
    """What the file's values were multiplied by."""


def _sizes(suite: str, by_size: Mapping[int, str]) -> dict[str, int]:
    return {f"{suite}.{name}": size for size, names in by_size.items() for name in names.split()}


BOARDS = {
    **{
        f"chronomagic-{size}": Board(
            "chronomagic_leaderboard",
            _sizes(
                "chronomagic", {size: "umt_fvd umtscore mtscore chscore_leaderboard gpt4o_mtscore"}
            ),
            "UMT-FVD depends on the number of videos in a part.",
            prompt_set=size,
        )
        for size in (150, 1649)
    },
    "lvbench": Board(
        "vde_lvbench",
        _sizes("vde", {200: "subject background motion aesthetic clarity"}),
        "The table is second-hand, and presumably a plain mean over 200 videos of 50 s or more.",
        counted="video",
    ),
    "five": Board(
        "editing_five",
        _sizes("editing", {419: "psnr lpips ssim clip_whole clip_edited mfs"}),
        "Where videos are named by edit type, a measured value is the mean of the types' means, as "
        "in FiVE's code.",
        counted="video",
    ),
    "vbench": Board(
        "vbench_t2v_scores",
        {f"vbench.{name}": column.prompts for name, column in DIMENSIONS.items()},
        "VBench scores videos of 5 s or more with VBench-Long. The mean rank is not its Total, "
        "which `kinemetric vbench total` gives.",
        factor=100,
    ),
    "videobench": Board(
        "videobench_leaderboard",
        _sizes(
            "videobench",
            {
                91: "imaging_quality aesthetic_quality video_text_consistency",
                78: "temporal_consistency motion_effects action_consistency",
                79: "object_class_consistency",
                85: "color_consistency",
                86: "scene_consistency",
            },
        ),
        "The four quality grades depend on the models shown beside each video, which for the "
        "published rows were those seven.",
    ),
}


def published(board: Board) -> pd.DataFrame:
    """`model`, `metric`, `value` and `source`, unscaled."""
    table = pd.read_csv(PUBLISHED / f"{board.file}.csv")
    if board.prompt_set:
        table = table[table["prompt_set"] == board.prompt_set]
    if "metric" not in table:
        names = {name.partition(".")[2].removesuffix("_leaderboard"): name for name in board.sizes}
        table = table.rename(columns=names).melt(["model", "source"], list(board.sizes), "metric")
    # FiVE lists its unedited videos, which compete with no method.
    table = table[table["metric"].isin(board.sizes) & (table["model"] != "Source Videos")]
    return table.assign(value=table["value"] / board.factor).dropna()


def display(metric: str, board: Board) -> dict[str, Any]:
    if metric in METRICS:
        return {**METRICS[metric].display(Options(protocol="five")), "caveat": "", "of_set": False}
    return {"higher_is_better": True, "factor": board.factor, "decimals": 2}


def leaderboard(board: Board, runs: Runs, summary: pd.DataFrame, any_prompts: bool) -> pd.DataFrame:
    """A row per model and metric, for the metrics that were measured in any form."""
    rows, summary = [], summary.dropna(subset="value")
    for metric in board.sizes:
        forms = [c for c, name in runs.names.items() if _column(name) == metric]
        scores = runs.scores[runs.scores["metric"].isin(forms)]
        for _, own in summary[summary["metric"].isin(forms)].groupby("model", sort=False):
            tried = [
                _entry(board, runs, scores, row, any_prompts) for row in own.to_dict("records")
            ]
            rows.append(min(tried, key=lambda row: (pd.isna(row["value"]), bool(row["reason"]))))
    if not rows:
        return pd.DataFrame()
    ours, theirs = pd.DataFrame(rows), published(board)
    for _, own in ours.groupby("metric"):
        faults = own[own["reason"] != ""].groupby("reason", sort=False)["model"].agg(", ".join)
        lacking = ours.loc[~ours["model"].isin(own["model"]), "model"].unique()
        reasons = [f"{why} ({who})" for why, who in faults.items()]
        reasons += [f"not measured ({', '.join(lacking)})"] * bool(len(lacking))
        ours.loc[own.index, "reason"] = "; ".join(reasons)
    theirs = theirs.merge(ours[["metric", "reason"]].drop_duplicates()).assign(
        origin="quoted", n_missing=0
    )
    table = pd.concat(
        [ours.assign(model=ours["model"] + MEASURED, source=""), theirs], ignore_index=True
    )
    table["comparable"] = table["reason"].eq("").map({True: "yes", False: "no"})
    table["rank"] = float("nan")
    ranked = table[table["reason"] == ""]
    for name, own in ranked.groupby("metric"):
        # At the precision shown: a published figure has no further digits to lose by.
        facts = display(str(name), board)
        shown = (own["value"] * facts["factor"]).round(facts["decimals"])
        table.loc[own.index, "rank"] = shown.rank(
            method="min", ascending=not facts["higher_is_better"]
        )
    ranks = table.groupby("model")["rank"]
    whole = ranks.transform("count") == ranked["metric"].nunique()
    table["mean_rank"] = ranks.transform("mean").where(whole)
    columns = (
        "model origin metric value ci_low ci_high n_missing comparable rank mean_rank reason source"
    )
    return table.sort_values("mean_rank", kind="stable", ignore_index=True)[columns.split()]


def _column(name: str) -> str:
    return CHSCORE if official_name(name) == "chronomagic.chscore" else official_name(name)


def _entry(
    board: Board, runs: Runs, scores: pd.DataFrame, row: dict[Any, Any], any_prompts: bool
) -> dict[str, Any]:
    name = runs.names[row["metric"]]
    own = scores[(scores["model"] == row["model"]) & (scores["metric"] == row["metric"])]
    # Another measure's value never stands under the published heading.
    blank = dict.fromkeys(["value", "ci_low", "ci_high"], float("nan"))
    row = row | (blank if runs.facts[row["metric"]].get("mark") else {})
    row = row | {"metric": _column(name), "origin": "measured"}
    if name != row["metric"]:
        cause = "a portable network" if "~" in name else "a harmonic mean"
        return row | blank | {"reason": f"measured as {name}, {cause}"}
    reasons, size = _unlike(name, row["signature"], board), board.sizes[name]
    if name == FVD:
        reasons += [f"{row['n']} videos, not {size} to a part"] * (row["n"] not in (size, 3 * size))
    elif (
        count := own.loc[own["status"] != "failed", board.counted].nunique()
    ) != size and not any_prompts:
        reasons.append(
            f"{count} {board.counted}s, where the benchmark has {size}; see --any-prompts"
        )
    if board is BOARDS["five"]:
        kinds = own["video"].astype(str).str.extract(r"^(edit\d)/")[0]
        if kinds.notna().all():
            means = own["value"].groupby(kinds).mean()
            row |= {"value": means.mean(), "ci_low": float("nan"), "ci_high": float("nan")}
        elif not any_prompts:
            reasons.append("the videos are not named by edit type")
    return row | {"reason": ", and ".join(reasons)}


def _unlike(name: str, signature: str, board: Board) -> list[str]:
    if name == "chronomagic.mtscore":
        return ["the published values come from code that leaves its network untrained"]
    if not (given := parts(signature)):
        return ["no signature says how it was made"]
    if name == "vbench.temporal_flickering" and given.get("networks") == "none":
        return ["the videos did not go through the static filter"]
    settings: dict[str, dict[str, object]] = {
        "vde": {"chunks": 10, "weighting": "linear"},
        "editing": {"protocol": "five"},
        "vbench.imaging_quality": {"imaging_mode": "longer"},
        CHSCORE: {"grid_size": 30, "threshold": 0.1, "size": "none"},
        FVD: {"reference": board.prompt_set},
    }
    wanted = settings.get(name) or settings.get(name.partition(".")[0], {})
    if name in METRICS and (paper := METRICS[name].procedure):
        wanted = {key: value for key, value in paper.settings(0).items() if value}
        wanted["procedure"] = paper.name
    return [
        f"{key} is {given.get(key, 'none')}, not {value}"
        for key, value in wanted.items()
        if given.get(key, "none") != str(value)
    ]
