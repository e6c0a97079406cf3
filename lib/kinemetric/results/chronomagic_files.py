"""ChronoMagic-Bench's result files, and ours by category."""

import glob
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from statistics import fmean
from typing import Any

import pandas as pd

from kinemetric.judge.procedure import REASON, SCORE
from kinemetric.results.chronomagic_submission import PART_KEYS, SUBMISSION, UMT_FILES
from kinemetric.results.files import csv_text
from kinemetric.results.summary import part_weights, summarise
from kinemetric.results.tables import Tables
from kinemetric.storage import write_atomically
from kinemetric.suites.chronomagic import amplitude, coherence
from kinemetric.suites.chronomagic.layout import Matched
from kinemetric.suites.chronomagic.prompts import part_of
from kinemetric.suites.metric import Metric, Options
from kinemetric.suites.registry import METRICS

LABELS = {
    "mtscore": "MTScore",
    "chscore": "CHScore",
    "umtscore": "UMTScore",
    "umt_fvd": "UMT-FVD",
    "gpt4o_mtscore": "GPT4o-MTScore",
}


def file_suffix(metric: Metric, options: Options) -> str:
    """Empty only for what the leaderboard takes: official networks at the authors' settings."""
    if metric.procedure:
        return "~custom" if metric.procedure.mark else ""
    usual = Options(reference=options.reference) if options.reference.isdecimal() else Options()
    custom = "" if metric.settings(options) == metric.settings(usual) else "~custom"
    return metric.name.removeprefix(metric.official_name) or custom


def _label(metric: Metric) -> str | None:
    return LABELS.get(metric.official_name.partition(".")[2])


def _means_file(label: str, suffix: str, eval_type: str) -> str:
    name = UMT_FILES[label].format(eval_type) if label in UMT_FILES else f"merge_{label}.json"
    return name.replace(".json", f"{suffix}.json")


def _part_file(label: str, suffix: str, eval_type: str, model: str, part: str) -> str:
    if label == "UMTScore":
        return f"UMTScore/{eval_type}/{model}{part and '_'}{part}/UMTScore{suffix}.json"
    return f"all/{model}_{part or 1}_{label}{suffix}.json"


def _replies_file(suffix: str, model: str, part: str) -> str:
    return f"GPT4o-MTScores_temp/scores_temp/{model}{part and '_'}{part}_metamorphic{suffix}.json"


def file_patterns(
    metrics: Sequence[Metric], options: Options, models: Sequence[str], eval_type: str
) -> Iterator[str]:
    """What a run may write."""
    yield SUBMISSION
    for metric in metrics:
        if label := _label(metric):
            form = label, file_suffix(metric, options), eval_type
            yield _means_file(*form)
            yield from (_part_file(*form, glob.escape(m), p) for m in models for p in ("", "[123]"))
            if metric.procedure:
                yield from (
                    _replies_file(form[1], glob.escape(m), p) for m in models for p in ("", "[123]")
                )


def _parts(rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for (model, part), own in rows.groupby(["model", rows["video"].map(part_of)], sort=False):
        yield str(model), str(part), own


def _mtscore_file(terms: pd.DataFrame) -> dict[str, Any]:
    """Upstream's file counts only the five likeliest sentences."""
    chances = terms[amplitude.TERMS]
    kept = chances.where(chances.rank(axis=1, method="first", ascending=False) <= 5, 0)
    general, metamorphic = kept.iloc[:, : amplitude.GENERAL], kept.iloc[:, amplitude.GENERAL :]
    sums = pd.DataFrame(
        {"general_score": general.sum(axis=1), "metamorphic_score": metamorphic.sum(axis=1)}
    )
    videos = [
        {"video_name": PurePosixPath(str(v)).name, **row}
        for v, row in sums.to_dict("index").items()
    ]
    return {f"average_{name}": sums[name].mean() for name in sums} | {"video_scores": videos}


def _chscore_file(terms: pd.DataFrame) -> dict[str, Any]:
    terms = terms[[*coherence.TERMS, coherence.SUM]]
    terms = terms.assign(TSI_score=(1 / terms[coherence.SUM]).replace(math.inf, 0))
    videos = [{PurePosixPath(str(v)).stem: row} for v, row in terms.to_dict("index").items()]
    return {"total_average_score": terms["TSI_score"].mean(), "all_scores": videos}


def _judged_file(rows: pd.DataFrame, reasons: Mapping[str, str]) -> dict[str, Any]:
    entries = {
        name: {"Brief Reasoning Statement": reasons[name], "Score": f"{value:g}"}
        for name, value in zip(_ids(rows), rows["value"], strict=True)
    }
    return {"Average Score": rows["value"].mean(), "Formatted Data": entries}


def _said(tables: Tables, metric: str, step: str) -> dict[tuple[str, str], dict[str, str]]:
    """By model and part, and then by id."""
    rows = tables.judgements
    parts = _parts(rows[(rows["metric"] == metric) & (rows["step"] == step)])
    return {(m, part): dict(zip(_ids(own), own["text"], strict=True)) for m, part, own in parts}


def upstream_files(
    tables: Tables,
    metrics: Sequence[Metric],
    options: Options,
    prompts: pd.DataFrame,
    eval_type: str,
) -> dict[str, object]:
    """Each file's content by its name."""
    files: dict[str, object] = {}
    for metric in metrics:
        if not (label := _label(metric)):
            continue
        name, form = metric.name, (label, (suffix := file_suffix(metric, options)), eval_type)
        scores = tables.scores[tables.scores["metric"] == name].dropna(subset="value")
        summary = tables.summary[tables.summary["metric"] == name].dropna(subset="value")
        means: Any = dict(zip(summary["model"], summary["value"], strict=True))
        if label == "UMTScore":
            means = means and {f"{label}{suffix}": means}
            for model, part, rows in _parts(scores):
                numbers = prompts.index.get_indexer(_ids(rows)).tolist()
                files[_part_file(*form, model, part)] = dict(
                    zip(numbers, rows["value"], strict=True)
                )
        elif metric.procedure:
            reasons = _said(tables, name, REASON)
            for model, part, rows in _parts(scores):
                files[_part_file(*form, model, part)] = _judged_file(rows, reasons[model, part])
            files |= {_replies_file(suffix, *k): v for k, v in _said(tables, name, SCORE).items()}
            means = {model: {f"Average_{label}{suffix}": mean} for model, mean in means.items()}
        elif label in PART_KEYS:
            parts = defaultdict(list)
            for model, part, rows in _parts(tables.terms[tables.terms["metric"] == name]):
                terms = rows.pivot(index="video", columns="term", values="value")
                content = (_mtscore_file if label == "MTScore" else _chscore_file)(terms)
                files[_part_file(*form, model, part)] = content
                parts[model].append(content[PART_KEYS[label][0]])
            means = {m: {f"Average_{label}{suffix}": fmean(own)} for m, own in parts.items()}
        if means:
            files[_means_file(*form)] = means
    return files


def write_breakdown(tables: Tables, matched: Matched, folder: Path) -> list[Path]:
    written = {
        folder / "categories.csv": by_category(tables, matched.prompts),
        folder / "coverage.csv": matched.coverage,
    }
    for path, table in written.items():
        write_atomically(path, csv_text(table))
    return list(written)


def _ids(rows: pd.DataFrame) -> pd.Index:
    return pd.Index([PurePosixPath(video).stem for video in rows["video"]])


def by_category(tables: Tables, prompts: pd.DataFrame) -> pd.DataFrame:
    """The summary within each category and subcategory, which are too small for UMT-FVD."""
    metrics = {name: METRICS[name] for name in tables.run["metrics"] if not METRICS[name].of_set}
    scores = tables.scores[tables.scores["metric"].isin(list(metrics))]
    seed = tables.run["settings"]["seed"]
    groups = []
    for level in ("category", "subcategory"):
        for category, rows in scores.groupby(prompts[level].loc[_ids(scores)].to_numpy()):
            summary = summarise(rows.assign(weight=part_weights(rows, metrics)), metrics, seed)
            groups.append(summary.assign(level=level, category=str(category)))
    columns = ["level", "category", *tables.summary.columns]
    return (
        pd.concat(groups, ignore_index=True)[columns] if groups else pd.DataFrame(columns=columns)
    )
