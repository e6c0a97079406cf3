"""Video-Bench's own score files: writing ours, and reading anyone's."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from statistics import fmean
from typing import Any, NamedTuple

import torch

from kinemetric.errors import SetupError
from kinemetric.inputs.task import Task
from kinemetric.judge.forms import printable
from kinemetric.judge.procedure import SCORE
from kinemetric.results.provenance import describe_run
from kinemetric.results.summary import summarise
from kinemetric.results.tables import COLUMNS, Tables, make_table
from kinemetric.suites.metric import Options
from kinemetric.suites.registry import METRICS
from kinemetric.suites.vbench.prompts import read_json
from kinemetric.suites.videobench.dimensions import (
    ALIGNMENT,
    BY_METRIC,
    DESCRIBE,
    LOOK_AGAIN,
    QUESTIONS,
    Dimension,
    named,
)

FOLDER, SCORES = "upstream", "_score_results.json"
FAILED = "Error"
UNNAMED = "unnamed"
PROMPT_KEYS = ("prompt_en", "prompt", "text")


class Sample(NamedTuple):
    id: str
    model: str
    prompt: str
    value: float
    problem: str


class Mean(NamedTuple):
    value: float
    source: str
    """In the runner's words."""


@dataclass(frozen=True)
class Block:
    """One file's scores of one dimension."""

    dimension: Dimension
    path: Path
    samples: list[Sample]
    means: dict[str, Mean]
    signature: str
    mark: str


def upstream_files(tables: Tables, tasks: Sequence[Task]) -> dict[str, object]:
    """Each file's content by its name."""
    paths = {(task.model, task.video): str(task.path) for task in tasks}
    replies: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for model, video, metric, step, text in tables.judgements.itertuples(index=False):
        replies[model, video, metric][step] = text
    stem = f"results_{BY_METRIC[next(iter(tables.run['metrics']))].upstream}"
    files: dict[str, object] = {f"{FOLDER}/{stem}_full_info.json": (info := list[object]())}
    for metric, facts in tables.run["metrics"].items():
        dimension, rows = BY_METRIC[metric], tables.scores[tables.scores["metric"] == metric]
        samples = rows["video"].map(lambda video: PurePosixPath(video).stem)
        scores, history = {}, {}
        for number, ((prompt, _), group) in enumerate(
            rows.groupby(["prompt", samples], sort=False)
        ):
            own = list(zip(group["model"], group["video"], group["value"], strict=True))
            values = {model: FAILED if math.isnan(v) else int(v) for model, _, v in own}
            scores[number] = {"prompt_en": prompt, **values}
            history[number] = {m: _history(replies[m, video, metric]) for m, video, _ in own}
            videos = {model: paths[model, video] for model, video, _ in own}
            info.append({"prompt_en": prompt, "dimension": [dimension.upstream], "videos": videos})
        name = f"{FOLDER}/{dimension.upstream}/{stem}"
        files[name + SCORES] = {
            "average_scores": rows.groupby("model", sort=False)["value"].mean().dropna().to_dict(),
            "scores": scores,
            **{key: facts[key] for key in ("signature", "mark")},
        }
        if dimension.group == ALIGNMENT:
            files[f"{name}_history_results.json"] = history
    return files


def _history(replies: Mapping[str, str]) -> dict[str, object]:
    return {
        "initial_response": replies.get(DESCRIBE),
        "qa_history": [replies[step] for step in (*QUESTIONS, LOOK_AGAIN) if step in replies],
        "final_result": replies.get(SCORE),
    }


def read_blocks(path: Path) -> list[Block]:
    """From a folder of score files, from one, or from an object that has them by dimension."""
    paths = sorted(path.rglob(f"*{SCORES}")) if path.is_dir() else [path]
    if not (paths and path.exists()):
        raise SetupError(f"{path} is no file, and holds none that ends in {SCORES}")
    blocks = [block for each in paths for block in blocks_in(each, read_json(each))]
    seen: dict[tuple[Dimension, str], Block] = {}
    for block in blocks:
        for model in block.means:
            if (first := seen.setdefault((block.dimension, model), block)) is not block:
                what = f"{model}'s {block.dimension.upstream}"
                raise SetupError(f"{first.path} and {block.path} both hold {what}")
        alike = next(each for each in blocks if each.dimension == block.dimension)
        if alike.signature != block.signature:
            raise SetupError(f"{alike.path} and {block.path} were judged in unlike ways")
    return blocks


def narrowed(
    blocks: Sequence[Block], dimensions: Sequence[Dimension], models: Sequence[str]
) -> list[Block]:
    """To those dimensions and, if any are named, those generators."""
    held = [model for block in blocks if block.dimension in dimensions for model in block.means]
    if lacking := [f"{model}'s " for model in models if model not in held] or ["the "] * (not held):
        raise SetupError(f"The files hold none of {lacking[0]}scores of these dimensions")
    kept = set(models or held)
    return [
        replace(
            block,
            samples=[sample for sample in block.samples if sample.model in kept],
            means={model: mean for model, mean in block.means.items() if model in kept},
        )
        for block in blocks
        if block.dimension in dimensions
    ]


def blocks_in(path: Path, content: Any) -> Iterator[Block]:
    if not isinstance(content, dict):
        raise SetupError(f"{path} must hold a JSON object")
    if not {"average_scores", "scores"} & content.keys():
        known = {key: named(key) for key, value in content.items() if isinstance(value, dict)}
        if not any(known.values()):
            raise SetupError(f"{path} has no scores, average_scores or dimension's name as a key")
        yield from (_block(each, path, content[key]) for key, each in known.items() if each)
        return
    # The prefix names a run's first dimension, so the folder comes before it.
    prefix = path.name.removesuffix(SCORES).removeprefix("results_")
    names = (path.stem, path.parent.name, prefix, str(content.get("dimension")))
    if not (dimension := next(filter(None, map(named, names)), None)):
        raise SetupError(f"Neither the name of {path} nor its folder says which dimension it holds")
    yield _block(dimension, path, content)


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _block(dimension: Dimension, path: Path, content: Mapping[str, Any]) -> Block:
    groups, averages = (content.get(key) or {} for key in ("scores", "average_scores"))
    if not (isinstance(groups, dict) and isinstance(averages, dict)):
        raise SetupError(f"In {path}, scores and average_scores must be objects")
    whole = {}
    for number, group in groups.items():
        if isinstance(group, dict):
            key = next((key for key in PROMPT_KEYS if key in group), "")
            whole[str(number)] = group.get(key) or "", {m: v for m, v in group.items() if m != key}
    models = list(dict.fromkeys([*averages, *(m for _, own in whole.values() for m in own)]))
    samples, tainted = [], set()
    for number, group in groups.items():
        prompt, own = whole.get(str(number), ("", dict.fromkeys(models, group)))
        for model, given in own.items():
            value, problem = _number(given), ""
            if not 1 <= value <= dimension.top:
                tainted |= set() if math.isnan(value) else {model}
                value, problem = math.nan, f"{given!r:.80} is no score from 1 to {dimension.top}"
            samples.append(Sample(str(number), model, printable(str(prompt)), value, problem))
    means = {}
    for model in models:
        values = [each.value for each in samples if each.model == model and not each.problem]
        # Upstream's own mean takes in a misread score such as 720.
        if 1 <= (given := _number(averages.get(model))) <= dimension.top and model not in tainted:
            means[model] = Mean(given, "mean_official_average_scores")
        elif values:
            means[model] = Mean(fmean(values), "mean_sample_scores")
        else:
            means[model] = Mean(math.nan, "score_not_found")
    if not models and 1 <= (given := _number(content.get("score"))) <= dimension.top:
        means[UNNAMED] = Mean(given, "score")
    signature = str(content.get("signature") or f"metric:{dimension.metric}|judge:unknown")
    return Block(dimension, path, samples, means, signature, str(content.get("mark") or ""))


def imported_tables(blocks: Sequence[Block], seed: int) -> Tables:
    """A mean that its file's own samples do not give has no interval."""
    rows = [
        (
            *(sample.model, f"{block.dimension.folder}/{sample.id}", sample.prompt),
            *(block.dimension.metric, sample.value),
            *((0.0, "failed") if sample.problem else (1.0, "ok")),
            *(sample.problem, block.signature),
        )
        for block in blocks
        for sample in block.samples
    ]
    scores = make_table("scores", rows)
    known = {(r[0], r[1]): r[2:7] for r in summarise(scores, METRICS, seed).itertuples(index=False)}
    summary = []
    for block in blocks:
        for model, mean in block.means.items():
            key = model, block.dimension.metric
            value, *interval, n, n_missing = known.get(key, (*[math.nan] * 3, 0, 0))
            interval = interval if abs(value - mean.value) < 1e-6 else [math.nan] * 2
            summary.append((*key, mean.value, *interval, n, n_missing, block.signature))
    by_metric = {block.dimension.metric: block for block in blocks}
    metrics = [METRICS[name] for name in BY_METRIC if name in by_metric]
    run = describe_run(metrics, Options(seed=seed), torch.device("cpu"), "imported")
    for name, facts in run["metrics"].items():
        facts.update(settings={}, signature=by_metric[name].signature, mark=by_metric[name].mark)
    tables: dict[str, Any] = {name: make_table(name, []) for name in COLUMNS}
    tables |= {"scores": scores, "summary": make_table("summary", summary)}
    return Tables(**tables, run=run)
