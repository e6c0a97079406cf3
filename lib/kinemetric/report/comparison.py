"""A comparison's tables, as people read them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from kinemetric.report.grid import NO_VALUE, Cell, Grid, Heading
from kinemetric.report.sheet import Best, Sheet, cell_text
from kinemetric.results.leaderboards import BOARDS, display
from kinemetric.results.pairs import different

PAIRS_SHOWN = 10
MEAN_RANK = "Mean rank"


class NotedGrid(Grid):
    """With further notes, and with no best cell in the columns that are not to be ranked."""

    def __init__(
        self, rows: pd.DataFrame, facts: Mapping[str, Any], notes: list[str], unranked: Any = ()
    ) -> None:
        super().__init__(rows, facts)
        self._more, self._unranked = notes, unranked

    def cell(self, model: str, heading: Heading) -> Cell:
        cell = super().cell(model, heading)
        return replace(cell, best=False) if heading.name in self._unranked else cell

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self._more]


def rank_sheet(models: pd.DataFrame, grid: Grid) -> Sheet:
    texts = {}
    for row in models.dropna(subset="rank").to_dict("records"):
        wins = "" if math.isnan(row["win_rate"]) else f" {row['win_rate']:4.0%}"
        text = f"{row['rank']:g} [{row['rank_best']:g}–{row['rank_worst']:g}]{wins}"
        texts[row["model"], row["metric"]] = Best(text) if row["rank"] == 1 else text
    rows = [[m, *(texts.get((m, h.name), NO_VALUE) for h in grid.headings)] for m in grid.models]
    note = "A rank, the ranks that the tests leave open, and the mean win rate against the others."
    return Sheet("Ranks", ["Model", *(h.marked for h in grid.headings)], rows, [note])


def pair_sheet(pairs: pd.DataFrame, models: pd.DataFrame, grid: Grid) -> Sheet:
    rows: list[list[str]] = []
    shown, pairs = 0, pairs.assign(different=different(pairs))
    for heading in grid.headings:
        own = pairs[pairs["metric"] == heading.name]
        order = (
            models[models["metric"] == heading.name].set_index("model")["rank"].rank(method="first")
        )
        own = own.assign(first=own["model"].map(order), second=own["other"].map(order))
        if len(own) > PAIRS_SHOWN:
            own = own[(own["first"] - own["second"]).abs() == 1]
        rows += [[heading.label]] * bool(len(own))
        rows += [
            _pair(heading, row) for row in own.sort_values(["first", "second"]).to_dict("records")
        ]
        shown += len(own)
    tests, few = pairs["p_value"].count(), pairs["prompts"].between(1, 9).any()
    notes = {
        "The first model less the second, and its share of wins, on the n shared prompts.": True,
        f"p is from a permutation test, corrected for the {tests} made; * marks 0.05 or less. "
        "The 95% intervals are not corrected.": True,
        "Needed: the prompts that would find such a difference four times in five.": True,
        f"Only neighbours in rank are shown. pairs.csv has all {len(pairs)} pairs.": shown
        < len(pairs),
        "Under 10 prompts, intervals are too narrow; under 6, no test can reach 0.05.": few,
        "Some pairs share no prompt. Give prompts, or name their videos alike.": 0
        in set(pairs["prompts"]),
    }
    header = ["Pair", "Difference", "p", "Wins", "n", "Needed"]
    return Sheet("Paired differences", header, rows, [note for note in notes if notes[note]])


def _pair(heading: Heading, row: Mapping[Any, Any]) -> list[str]:
    def text(name: str, style: str) -> str:
        return format(row[name], style) if math.isfinite(row[name]) else NO_VALUE

    p = "<0.001" if row["p_adjusted"] < 0.001 else text("p_adjusted", ".3f")
    return [
        f"{row['model']} vs {row['other']}",
        cell_text(Cell(heading, row["difference"], row["ci_low"], row["ci_high"])),
        Best(f"{p}*") if row["different"] else p,
        text("win_rate", ".0%"),
        str(row["prompts"]),
        text("prompts_needed", ",.0f"),
    ]


def leaderboard_sheet(name: str, table: pd.DataFrame, any_prompts: bool) -> Sheet:
    board, reasons = BOARDS[name], dict(zip(table["metric"], table["reason"], strict=True))
    facts = {metric: display(metric, board) for metric in board.sizes if metric in reasons}
    for metric in facts:
        mark = " (not comparable)" if reasons[metric] else ""
        facts[metric]["title"] = metric.partition(".")[2] + mark
    unranked = [metric for metric in facts if reasons[metric]]
    notes = [f"{metric} is not comparable: {reasons[metric]}." for metric in unranked]
    if count := len(facts) - len(unranked):
        checked = "That is not checked." if any_prompts else "Only their number is checked."
        notes += [
            f"The mean rank is over the {count} comparable of the benchmark's {len(board.sizes)} "
            "columns, for the rows that have them all. Published figures have no intervals.",
            f"The ranks hold only for videos of the benchmark's own prompts. {checked}",
        ]
        facts[MEAN_RANK] = {"higher_is_better": False, "factor": 1, "decimals": 2}
    else:
        notes.append("No column is comparable, so nothing is ranked.")
    for row in table[table["n_missing"] > 0].dropna(subset="value").to_dict("records"):
        notes.append(f"{row['model']}: {row['n_missing']} videos lack a value of {row['metric']}.")
    sources = "; ".join(table.loc[table["origin"] == "quoted", "source"].unique())
    notes += [*filter(None, [board.caveat]), f"Rows not marked as measured are quoted: {sources}."]
    means = table.drop_duplicates("model")[["model", "mean_rank"]].rename(
        columns={"mean_rank": "value"}
    )
    rows = pd.concat([table.drop(columns="n_missing"), means.assign(metric=MEAN_RANK)])
    return Sheet.of(f"Leaderboard: {name}", NotedGrid(rows, facts, notes, unranked))
