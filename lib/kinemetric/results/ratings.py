"""A study's ratings: reading them, ChronoMagic-Bench's filters, and finding their videos."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.results.records import MISSING, Table, read_frame, title, video_key

REQUIRED = ["video", "rater", "question", "rating"]
SIDES = ["model", "video", "other_model", "other_video"]
IDENTITIES = ["ip", "account"]
CHOICES = (0, 0.5, 1)


@dataclass(frozen=True)
class Filters:
    drop_duplicates: bool = False
    min_seconds: float | None = None
    max_extreme: float | None = None
    scale: tuple[float, float] = (1, 5)


def read_ratings(
    source: Table, videos: pd.DataFrame, filters: Filters, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ratings kept, and who was removed. `item` and, for a choice, `other` are row numbers
    of `videos`, the lower first. `other` is otherwise -1."""
    optional = ["model", "other_model", "other_video", "seconds", *IDENTITIES]
    table = read_frame(source, "Ratings", REQUIRED, optional)
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), str))
    for name in ("other_model", "other_video", *IDENTITIES):
        table[name] = table[name].mask(table[name].str.lower().isin(MISSING), "")
    # Time spent on a skipped question counts, so it is added up before those rows go.
    table["total_seconds"] = table.groupby("rater")["seconds"].transform("sum")
    table["choice"] = (table["other_model"] != "") | (table["other_video"] != "")
    try:
        if blank := table["rating"].isna().sum():
            notes.append(f"Empty ratings, left out: {blank}.")
        table = table.dropna(subset="rating")
        of_choices = table.groupby("question")["choice"].transform("any")
        _refuse(of_choices & ~table["choice"], "has no other video, as its question's choices do")
        _refuse(of_choices & ~table["rating"].isin(CHOICES), "is a choice, so it takes 1, 0.5 or 0")
        table, removed = _filter(_locate(table, videos), filters, notes)
        if len(lost := table[~table["found"]]):
            example = f"such as {' '.join(lost[SIDES].iloc[0]).strip()} ({lost.index[0]})"
            if len(lost) == len(table):
                scored = " ".join(videos[["model", "video"]].iloc[0])
                raise ValueError(
                    f"no rated video, {example}, is among the scored, such as {scored}"
                )
            notes.append(f"Ratings of videos that have no score, left out: {len(lost)}, {example}.")
    except ValueError as error:
        raise SetupError(f"{title('Ratings', source)}: {error}") from error
    return table[table["found"]], removed


def _refuse(rows: pd.Series, fault: str) -> None:
    if rows.any():
        raise ValueError(f"{rows.idxmax()} {fault}")


def _locate(table: pd.DataFrame, videos: pd.DataFrame) -> pd.DataFrame:
    """By its exact name, or else by its name less the suffix, with or without its folders."""
    exact, loose = defaultdict(set), defaultdict(set)
    for item, (model, video) in enumerate(zip(videos["model"], videos["video"], strict=True)):
        key = video_key(model, video)
        for owner in (model, ""):
            exact[owner, video].add(item)
            for name in (key, f"{model}/{key}"):
                loose[owner, name].add(item)
    unknown: dict[tuple[str, str], int] = {}

    def find(place: str, model: str, video: str) -> int:
        key = video_key(model, video)
        # Folders above the model's may be dropped, down to `model/name`.
        tails = [key.split("/", cut)[-1] for cut in range(max(1, key.count("/")))]
        items = exact.get((model, video)) or next(
            (
                loose[model, tail]
                for tail in tails[: 1 if model else None]
                if (model, tail) in loose
            ),
            None,
        )
        if items and len(items) > 1:
            advice = "Give its whole name" if model else "Add a column named model"
            raise ValueError(f"{place}: {len(items)} scored videos are named {video}. {advice}.")
        return min(items) if items else unknown.setdefault((model, key), len(videos) + len(unknown))

    sides, names = [], videos["video"].tolist()
    for at, model, video, m, v in table[SIDES].itertuples(name=None):
        item = find(at, model, video)
        # The other model's video has the same name within its own folder.
        namesake = names[item] if item < len(names) else video
        sides.append((item, find(at, m or model, v or namesake) if m or v else -1))
    first, other = (np.array(side, np.intp) for side in zip(*sides, strict=True))
    _refuse(pd.Series(first == other, table.index), "sets a video against itself")
    turn: Any = (other >= 0) & (other < first)
    return table.assign(
        item=np.where(turn, other, first),
        other=np.where(turn, first, other),
        rating=np.where(turn, 1 - table["rating"], table["rating"]),
        found=np.maximum(first, other) < len(videos),
    )


def _filter(
    table: pd.DataFrame, filters: Filters, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    removed: list[tuple[object, str, int]] = []

    def drop(rows: pd.Series, reason: str) -> pd.DataFrame:
        counts = table[rows].groupby("rater", sort=False).size()
        removed.extend((rater, reason, count) for rater, count in counts.items())
        notes.append(f"Filter, {reason}: removed {rows.sum()} ratings by {len(counts)} raters.")
        return table[~rows]

    again = table.duplicated(["rater", "question", "item", "other"])
    if filters.drop_duplicates:
        table = drop(again, "repeats an earlier rating")
        for name in (name for name in IDENTITIES if table[name].ne("").any()):
            later = table["rater"] != table.groupby(name)["rater"].transform("first")
            table = drop(later & (table[name] != ""), f"has an earlier rater's {name}")
    else:
        _refuse(again, "repeats its rater's earlier rating. --drop-duplicates keeps the first.")
    if filters.min_seconds is not None:
        seconds = table.groupby("rater")["seconds"]
        _refuse(seconds.transform("count") == 0, "has no seconds, which --min-seconds needs")
        each = (seconds.nunique() > 1).mean() >= 0.5
        _refuse(table["seconds"].isna() & each, "has no seconds, though each rating is timed")
        meaning = "each rating's time, and added up" if each else "each rater's whole time"
        notes.append(f"Seconds are read as {meaning}.")
        taken = table["total_seconds"] if each else seconds.transform("max")
        table = drop(taken < filters.min_seconds, f"took under {filters.min_seconds:g} s")
    if filters.max_extreme is not None:
        (low, high), rating = filters.scale, table["rating"].mask(table["choice"])
        _refuse((rating < low) | (rating > high), f"is outside {low:g} to {high:g}; see --scale")
        extreme = rating.isin([low, high]).astype(float).mask(table["choice"])
        share = extreme.groupby(table["rater"]).transform("mean")
        reason = f"over {100 * filters.max_extreme:g}% of ratings are {low:g} or {high:g}"
        table = drop(share > filters.max_extreme, reason)
    if table.empty:
        raise ValueError(f"the filters removed every rater. {' '.join(notes[-2:])}")
    return table, pd.DataFrame(removed, columns=["rater", "reason", "ratings"]).astype(
        {"rater": str, "reason": str, "ratings": int}
    )
