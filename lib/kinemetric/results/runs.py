"""Result folders and other tools' tables, gathered into one table of scores."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.results import files
from kinemetric.results.records import Table, read_frame, texts, title, video_key
from kinemetric.results.summary import aggregate_of, part_weights, rows_by
from kinemetric.results.tables import COLUMNS, FORMAT_VERSION, Tables, make_table
from kinemetric.stats.intervals import harmonic_mean
from kinemetric.suites.metric import Metric, Options, official_name
from kinemetric.suites.registry import METRICS

Run = Table | Tables
Names = str | Iterable[str] | None
TEXTS = ["model", "video", "prompt", "metric", "status", "signature"]


@dataclass
class Runs:
    scores: pd.DataFrame
    """Every row has a prompt: where none was given, the video's name stands for it."""
    sets: pd.DataFrame
    """The summary rows of the metrics of a set."""
    facts: dict[str, dict[str, Any]] = field(default_factory=dict)
    """As in `run.json`. A metric with several signatures has an entry, or column, for each."""
    metrics: dict[str, Metric] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """The metric behind each column."""
    notes: list[str] = field(default_factory=list)


def listed(names: Names) -> list[str]:
    given = [names] if isinstance(names, str) else names or []
    return [name.strip() for each in given for name in each.split(",") if name.strip()]


def parts(signature: str) -> dict[str, str]:
    return {k: v for k, _, v in (part.partition(":") for part in signature.split("|") if part)}


def read_runs(
    runs: Mapping[str, Run], metrics: Names, lower_is_better: Names, merge: bool = False
) -> Runs:
    """A model's name that is in several runs takes each run's label, unless they are to merge."""
    read = {label: _read(run) for label, run in runs.items()}
    models = {label: {*a["model"].unique(), *b["model"]} for label, (a, b, _) in read.items()}
    uses = Counter(model for own in models.values() for model in own)
    notes, tables = [], []
    described: dict[tuple[str, str], Any] = {}
    if twice := sorted(model for model in uses if uses[model] > 1):
        fate = "merged" if merge else "kept apart; --merge joins them"
        notes.append(f"Models with the same name in several runs are {fate}: {', '.join(twice)}.")
    for label, (scores, sets, run) in read.items():
        apart = {} if merge else {model: f"{model} ({label})" for model in twice}
        own = (
            pd.concat([scores, sets.assign(video="", prompt="", status="set")])
            if len(sets)
            else scores
        )
        tables.append(own.assign(model=[apart.get(m, m) for m in own["model"]]) if apart else own)
        described |= {(n, f.get("signature")): f for n, f in run.get("metrics", {}).items()}
        notes += [f"{label}: {remark}" for remark in run.get("remarks", [])]
    table = pd.concat(tables, ignore_index=True).astype(dict.fromkeys(TEXTS, "category"))
    present = list(table["metric"].unique())
    if listed(metrics):
        table = table[table["metric"].isin(_matching(listed(metrics), present))]
    found = Runs(table, make_table("summary", []), notes=notes)
    table = table.assign(
        metric=_columns(found, described, _matching(listed(lower_is_better), present))
    )
    of_set = table["status"] == "set"
    # Runs that are merged may name one video in two ways.
    keys = list(map(video_key, table["model"], table["video"])) if merge else table["video"]
    if len(repeated := table[table[["model", "metric"]].assign(video=keys).duplicated()]):
        model, video, metric = repeated[["model", "video", "metric"]].iloc[0]
        where = " and ".join(runs)
        raise SetupError(f"{where}: {model} has two values of {metric} for the video {video!r}")
    if of_set.any():
        found.sets = table.loc[of_set, list(COLUMNS["summary"])].astype(COLUMNS["summary"])
    found.scores = table[~table["metric"].isin(found.sets["metric"])].reset_index(drop=True)
    _fill_prompts(found)
    # Stored weights fit one run's classes, and not those of several runs or of some of its rows.
    if classed := [column for column, metric in found.metrics.items() if metric.class_of]:
        own = found.scores[found.scores["metric"].isin(classed)]
        found.scores.loc[own.index, "weight"] = part_weights(own, found.metrics)
    return found


def _read(run: Run) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    if isinstance(run, str | os.PathLike) and (folder := Path(run).expanduser()).is_dir():
        run = _read_folder(folder)
    if isinstance(run, Tables):
        sets = [name for name, facts in run.run["metrics"].items() if facts.get("of_set")]
        return run.scores, run.summary[run.summary["metric"].isin(sets)], run.run
    optional = ["prompt", "weight", "status", "signature"]
    table = read_frame(run, "Scores", ["model", "video", "metric", "value"], optional)
    status = table["status"].map(str.lower)
    ok = table["value"].notna() & ~status.isin(["failed", "fail", "error", "undefined"])
    codes = np.where(ok, 2, status == "undefined")
    table["status"] = pd.Categorical.from_codes(codes, pd.Index(["failed", "undefined", "ok"]))
    table["weight"] = table["weight"].fillna(1)
    harmonic = [name for name in METRICS if aggregate_of(name, METRICS) is harmonic_mean]
    for column, rows in ("weight", ok), ("value", ok & table["metric"].isin(harmonic)):
        if (bad := rows & (table[column] <= 0)).any():
            raise SetupError(f"{title('Scores', run)}: {bad.idxmax()}: {column} must be above 0")
    remarks = []
    for name in sorted(METRICS.keys() & set(table["metric"].unique())):
        low, high = METRICS[name].bounds
        if not table.loc[ok & (table["metric"] == name), "value"].between(low, high).all():
            remarks.append(f"{name} runs from {low:g} to {high:g}, and has values outside that.")
    return table, make_table("summary", []), {"remarks": remarks}


def _read_folder(folder: Path) -> Tables:
    """The scores and summary alone, with text as categories: several times quicker than `load`."""
    if (run := files.stored_run(folder)).get("format_version") != FORMAT_VERSION:
        return files.read_tables(folder)
    tables: dict[str, Any] = {name: make_table(name, []) for name in COLUMNS}
    for name in ("scores", "summary"):
        kinds: Any = {c: "category" if kind is str else kind for c, kind in COLUMNS[name].items()}
        try:
            table = pd.read_csv(
                path := folder / f"{name}.csv",
                usecols=list(kinds),
                dtype=kinds,
                keep_default_na=False,
                na_values={column: [""] for column in kinds if kinds[column] is float},
            )
        except (OSError, ValueError) as error:
            raise SetupError(f"{path} cannot be read as Kinemetric's {name}: {error}") from error
        tables[name] = table.assign(**{c: texts(table[c]) for c in TEXTS if c in table})
    return Tables(**tables, run=run)


def _matching(asked: list[str], present: Collection[str]) -> list[str]:
    chosen = []
    for name in asked:
        if not (own := [m for m in present if name in (m, official_name(m), m.partition(".")[0])]):
            raise SetupError(f"The scores have no metric {name}. They have {', '.join(present)}.")
        chosen += own
    return chosen


def _columns(
    runs: Runs, described: Mapping[Any, Any], lower: Collection[str]
) -> "pd.Categorical[str]":
    """Describe a column for each metric and signature, and give each row's."""
    groups = rows_by(runs.scores, "metric", "signature")
    forms, assumed = defaultdict(list), []
    for name, signature in groups:
        forms[official_name(name)].append((name, signature))
    codes = np.zeros(len(runs.scores), np.intp)
    for official, own in forms.items():
        settings = [parts(signature) for _, signature in own]
        keys = dict.fromkeys(key for each in settings for key in each)
        differ = [key for key in keys if len({each.get(key) for each in settings}) > 1]
        if (all(settings) and len(own) > 1) or differ:
            cause = f"differ in {', '.join(differ)}" if all(settings) else "are not all given"
            runs.notes.append(f"The signatures of {official} {cause}, so its columns stay apart.")
        for (name, signature), each in zip(own, settings, strict=True):
            how = ", ".join(f"{key}:{each.get(key, 'none')}" for key in differ if key != "metric")
            alone = sum(name == other for other, _ in own) == 1
            column = name if alone else f"{name} ({how if each else 'no signature'})"
            rows = groups[name, signature]
            facts = described.get((name, signature))
            facts = facts or (METRICS[name].display(Options()) if name in METRICS else None)
            if facts and name in lower and facts["higher_is_better"]:
                raise SetupError(f"Higher is better for {name}. --lower-is-better cannot alter it.")
            if not facts:
                size = np.nan_to_num(runs.scores["value"].iloc[rows].abs().mean()) or 1
                decimals = max(0, 3 - math.floor(math.log10(size)))
                facts = {"higher_is_better": name not in lower, "factor": 1, "decimals": decimals}
                assumed += [] if name in lower else [name]
            runs.names[column] = name
            codes[rows] = list(runs.names).index(column)
            runs.facts[column] = {**facts, "title": "", "settings": {}, "signature": signature}
            runs.metrics |= {column: METRICS[name]} if name in METRICS else {}
    if assumed:
        names = ", ".join(dict.fromkeys(assumed))
        runs.notes.append(f"Higher is assumed to be better for {names}; see --lower-is-better.")
    return pd.Categorical.from_codes(codes, pd.Index(list(runs.names)))


def _fill_prompts(runs: Runs) -> None:
    """A video without a prompt takes that of its namesakes, if they have one, or else its name."""
    if not (runs.scores["prompt"] == "").any():
        return
    groups = runs.scores.groupby(["model", "video", "prompt"], sort=False, observed=True)
    videos = groups.head(1)
    keys = list(map(video_key, videos["model"], videos["video"]))
    known: dict[str, set[str]] = defaultdict(set)
    for key, prompt in zip(keys, videos["prompt"], strict=True):
        known[key] |= {prompt} - {""}
    filled = [
        prompt or (min(known[key]) if len(known[key]) == 1 else key)
        for key, prompt in zip(keys, videos["prompt"], strict=True)
    ]
    runs.scores["prompt"] = pd.Categorical(filled)[groups.ngroup().to_numpy()]
    runs.notes.append(
        "Videos without a prompt take that of another model's video of the same name."
        if all(len(known[key]) == 1 for key in keys)
        else "Videos without a prompt are matched by name, and each name counts as a prompt. If "
        "several come from one prompt, the intervals are too narrow: give the prompts."
    )
