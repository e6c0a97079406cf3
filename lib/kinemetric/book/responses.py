"""What the faults chapter reads from its scores. Nothing here knows a metric by name."""

import numpy as np
import pandas as pd
from IPython.display import HTML
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from kinemetric.book import tables
from kinemetric.book.graded import CLEAN, FAULTS, FROZEN
from kinemetric.book.trial import Trial
from kinemetric.report.grid import STAND_IN_NOTE, Heading
from kinemetric.suites.metric import official_name

LEVELS = (3, 10, 30)
"""Multiples of the clean takes' deviation. Below the first, a metric counts as unmoved."""
MOVED, LIMIT = LEVELS[0], 100
# The least deviation, so that float32's rounding is never a response.
ROUNDING = 1e-5
ALIKE = 0.9


def _oriented(trial: Trial) -> pd.DataFrame:
    """Values with higher always better."""
    facts = trial.run["metrics"]
    return trial.values * [1 if facts[name]["higher_is_better"] else -1 for name in trial.values]


def responses(trial: Trial) -> pd.DataFrame:
    """Metrics by fault and grade: the median shot's change in deviations, negative if worse."""
    values = _oriented(trial)
    takes = values.loc[CLEAN]
    changes = values.sub(takes.loc[1], level="shot")
    changes = changes.div(takes.groupby("shot").std().clip(lower=ROUNDING), level="shot")
    return changes.clip(-LIMIT, LIMIT).groupby(["fault", "grade"]).median().loc[list(FAULTS)].T


def self_contained(trial: Trial) -> list[str]:
    """The metrics that need nothing but the video and perhaps its prompt."""
    return [name for name, needs in trial.run["needs"].items() if set(needs) <= {"prompt"}]


def value(trial: Trial, name: str, fault: str = CLEAN, grade: int = 1) -> str:
    """The mean over the shots as text. It names the stand-in, if `name` does not."""
    for metric, facts in trial.run["metrics"].items():
        if name in (metric, official_name(metric)):
            text = Heading(metric, **facts).format(trial.values[metric][fault, grade].mean())
            return f"{text} ({metric.removeprefix(name)})" if metric != name else text
    return "not measured"


def frozen(trial: Trial) -> pd.DataFrame:
    values, moved = _oriented(trial), responses(trial)[FROZEN]
    behind = values.groupby("shot").max() - values.xs(FROZEN)
    verdicts = pd.Series("unmoved", moved.index).mask(moved <= -MOVED, "worse")
    return pd.DataFrame(
        {
            "unit": [Heading(m, **trial.run["metrics"][m]).unit for m in values.columns],
            "clean": [value(trial, metric) for metric in values.columns],
            "frozen": [value(trial, metric, *FROZEN) for metric in values.columns],
            "frozen counts as": verdicts.mask(moved >= MOVED, "better").where(moved.notna()),
            "unbeaten": np.where(behind.max() < ROUNDING, "yes", ""),
        }
    )


def duplicates(trial: Trial) -> pd.DataFrame:
    """Groups in which every two metrics put the versions of a shot in nearly the same order."""
    within = _oriented(trial).groupby("shot").corr("spearman")
    agreement = within.groupby(level=1, sort=False).mean().fillna(0)
    distances = squareform(1 - agreement.abs().clip(upper=1).to_numpy(), checks=False)
    rows = {}
    if len(distances):
        groups = hierarchy.fcluster(hierarchy.complete(distances), 1 - ALIKE, "distance")
        for _, members in agreement.groupby(groups, sort=False):
            if len(names := members.index) > 1:
                signs = members.iloc[0][names]
                named = [name if sign > 0 else f"{name} (reversed)" for name, sign in signs.items()]
                rows[", ".join(map(str, named))] = members[names].abs().min(axis=None)
    return pd.Series(rows, name="least correlation").to_frame()


def costs(trial: Trial) -> pd.DataFrame:
    needs = pd.Series(trial.run["needs"]).str.join(", ")
    table = trial.costs[["seconds_per_frame"]].rename(columns=lambda name: name.replace("_", " "))
    return table.assign(needs=needs).fillna({"needs": ""}).sort_values("seconds per frame")


def advice(trial: Trial) -> pd.DataFrame:
    """By the most grades caught, less those rewarded, and then by the mildest grade."""
    moved, rows = responses(trial).loc[self_contained(trial)], {}
    for fault in FAULTS:
        grades = pd.DataFrame(moved[fault])
        caught = (grades <= -MOVED).sum(axis=1)
        ranks = pd.DataFrame({"net": (grades >= MOVED).sum(axis=1) - caught, "mildest": grades[1]})
        rows[fault] = {"use": "none of these"}
        for best in ranks.query("net < 0").round(6).sort_values(["net", "mildest"]).index[:1]:
            rows[fault] = {
                "use": best,
                "grades caught": f"{caught[best]} of {grades.shape[1]}",
                "it rewards": ", ".join(f for f in FAULTS if moved.loc[best][f].max() >= MOVED),
                "seconds per frame": trial.costs["seconds_per_frame"][best],
            }
    return pd.DataFrame.from_dict(rows, "index")


def shown(table: pd.DataFrame, heading: str, label: str, decimals: int = 4) -> HTML:
    if table.empty:
        return HTML("<p>There are none.</p>")
    body = tables.indexed_html("Measured", label, table, decimals, heading)
    note = f"<p><small>{STAND_IN_NOTE}</small></p>" if "~" in body else ""
    return HTML(body + note)
