"""A notebook's parameters, and the scoring that they ask for."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from rich.filesize import decimal

from kinemetric.book.footage import Footage
from kinemetric.book.layout import (
    DEFAULT_PROFILE,
    PROBLEM,
    PROFILE_OF_NETWORKS,
    repository,
    results_folder,
)
from kinemetric.book.memo import remembered
from kinemetric.book.parameters import check_names, check_parameter_cell
from kinemetric.engine.device import pick_device
from kinemetric.errors import SetupError, UnavailableError
from kinemetric.inputs.collect import collect
from kinemetric.inputs.folders import absolute, model_names
from kinemetric.judge.settings import Judge
from kinemetric.result import Result, load
from kinemetric.results.files import RUN, csv_text
from kinemetric.results.tables import COLUMNS
from kinemetric.scoring import score
from kinemetric.storage import write_atomically
from kinemetric.suites.metric import Options, official_name
from kinemetric.suites.registry import select, weights_of

log = logging.getLogger(__name__)

# A notebook's names for the fields of `Judge`. The key is never one of them.
JUDGE_PARAMETERS = {"judge": "model"} | {
    name: name for name in ("questioner", "rubric", "max_calls", "concurrency")
}


@dataclass(frozen=True)
class Measured:
    result: Result
    note: str = ""

    @property
    def origin(self) -> str:
        return f"{self.result.run['date'][:10]}, {self.result.run['hardware']}"

    @property
    def label(self) -> str:
        return f"{self.origin}; {self.note}" if self.note else self.origin

    def only(self, models: Iterable[str]) -> "Measured":
        tables = {name: getattr(self.result, name) for name in COLUMNS}
        kept = {name: rows[rows["model"].isin(list(models))] for name, rows in tables.items()}
        return Measured(replace(self.result, **kept), self.note)


class Chapter:
    suite = ""
    """If it is set, each model is one folder, and nothing is measured unless `metrics` has some
    of the suite."""
    own_parameters: tuple[str, ...] = ()
    """Those that a subclass takes for itself."""
    described = False
    """Whether its videos come with the prompts or targets that semantic dimensions need."""

    def __init__(
        self,
        name: str,
        *,
        videos: str | list[str] | Mapping[str, Any] | None,
        models: str | list[str] | None,
        metrics: str | list[str],
        seed: int,
        out: str,
        measure: str,
        networks: str = "official",
        device: str = "cpu",
        figures: str | None = None,
        **options: Any,
    ) -> None:
        """`options` are the suite's own settings. Relative paths start at the repository."""
        shared = ("videos", "models", "metrics", "networks", "device", "seed", "out", "figures")
        check_parameter_cell([*shared, "measure", *self.own_parameters, *options])
        asking = {field: options.pop(name, None) for name, field in JUDGE_PARAMETERS.items()}
        self.judge = Judge(**{field: v for field, v in asking.items() if v is not None})
        crew: dict[str, Any] = {
            name: options.pop(name) for name in ("workers", "scheduler") if name in options
        }
        check_names(options, [field.name for field in fields(Options)], "setting")
        check_names([measure], ["all", "videos", "nothing"], "value of measure")
        self.options = Options(**options)
        self.name, self.measure, self.root = name, measure, repository()
        self.out = self._path(out)
        self.figures = self._path(figures) if figures else self.out
        self._models = [models] if isinstance(models, str) else list(models or [])
        if videos and measure == "nothing":
            raise SetupError('videos are given, but measure is "nothing"')
        by_model = self._named_folders if self.suite else self._by_model
        self._videos: dict[str, Any] = by_model(videos) if videos else {}
        chosen = [
            m for m in select(metrics, networks, self.judge) if self.described or not m.if_given
        ]
        self.judged = [metric for metric in chosen if metric.procedure]
        free = [metric for metric in chosen if not metric.procedure]
        self._free = {metric.official_name for metric in free}
        self.weights = weights_of(chosen)
        self.asked = {metric.official_name for metric in chosen}
        own = [metric for metric in chosen if metric.suite == self.suite] if self.suite else free
        if not own:
            self.measure = measure = "nothing"
        self._nearest_profile = PROFILE_OF_NETWORKS[networks]
        self._settings: dict[str, Any] = {
            "metrics": [metric.name for metric in free],
            "networks": networks,
            "device": pick_device(device),
            "seed": seed,
            "cache": True,
            **crew,
            **options,
        }
        sizes = [each.file.size for each in self.weights if not each.file.find()]
        if sizes and measure != "nothing":
            log.warning(
                "Weights to download: %s%s", "" if all(sizes) else "over ", decimal(sum(sizes))
            )

    def examples(self, table: str, footage: Mapping[str, Any], **options: Any) -> Measured:
        """Score the book's own clips. If an input is out of reach, give the stored result."""
        if self.measure != "all" or not self._free:
            return self._stored(table, footage)
        try:
            videos = {model: each() if callable(each) else each for model, each in footage.items()}
            return self._score(table, videos, **options)
        except UnavailableError as error:
            stored, problem = self._stored(table, footage), self.not_regenerated(table, error)
            return Measured(stored.result, f"{stored.note}, {problem}")

    def models(self, table: str, footage: Footage, **options: Any) -> list[Measured]:
        """The book's models and then the user's, as far as `models` names them."""
        if self.measure != "nothing":
            check_names(self._models, [*footage, *self._videos], "model")
        # A model of the user's keeps its name, and takes the place of ours.
        ours = {model: each for model, each in footage.items() if model not in self._videos}
        parts = self.rows(table, ours, **options)
        if theirs := self._named(self._videos):
            parts.append(self._score("yours", theirs))
        elif self.measure == "nothing" and (self.out / "yours" / RUN).exists():
            parts.append(Measured(load(self.out / "yours"), "stored result"))
        return parts

    def of_profile(self, profile: str, table: str) -> Measured:
        folder = self.root / results_folder(profile, self.name) / table
        return Measured(load(folder), f"stored result of the {profile} profile")

    def recomputed(
        self, table: str, compute: Callable[[], pd.DataFrame], of: Measured | None = None
    ) -> pd.DataFrame:
        """A table with a `source`, made from other people's scores and, if given, `of` ours."""
        own = self.out / f"{table}.csv"
        shared = self.root / results_folder(DEFAULT_PROFILE, self.name) / own.name
        stored = own if of and own.exists() else shared
        if self.measure != "all":
            return pd.read_csv(stored)
        inputs = (csv_text(of.result.scores), self.options.seed) if of else ()
        try:
            text = remembered((self.name, table, *inputs), lambda: csv_text(compute()))
        except UnavailableError as error:
            rows = pd.read_csv(stored)
            problem = self.not_regenerated(table, error)
            return rows.assign(source=rows["source"] + f"; stored result, {problem}")
        write_atomically(own, text)
        return pd.read_csv(own)

    def _named_folders(self, videos: str | Iterable[str] | Mapping[str, Any]) -> dict[str, Path]:
        """For a chapter in which each model is one folder, in a layout of the benchmark's."""
        if isinstance(videos, Mapping):
            listed = {str(model): self._paths(paths) for model, paths in videos.items()}
            roots = {
                model: absolute(paths[0]) for model, paths in listed.items() if len(paths) == 1
            }
            for model in listed.keys() - roots.keys():
                log.warning("%s is not one folder, and is left out of this chapter", model)
        else:
            roots = {m: root for root, m in model_names(map(absolute, self._paths(videos))).items()}
        for root in roots.values():
            if not root.exists():
                raise SetupError(f"{root} does not exist")
        return roots

    def rows(self, table: str, footage: Mapping[str, Any], **options: Any) -> list[Measured]:
        """The book's models, as far as `models` names them."""
        named = self._named(footage)
        return [self.examples(table, named, **options).only(named)] if named else []

    def stored_yours(self, names: Iterable[str]) -> dict[str, Measured]:
        folders = {name: self.out / f"yours_{name}" for name in names}
        return {
            name: Measured(load(folder), "stored result")
            for name, folder in folders.items()
            if (folder / RUN).exists()
        }

    def not_regenerated(self, table: str, error: UnavailableError) -> str:
        self._report(table, problem := f"not regenerated: needs {error.needs}", str(error))
        return problem

    def _score(
        self, table: str, videos: Any, failing: Iterable[str] = (), **options: Any
    ) -> Measured:
        settings: dict[str, Any] = self._settings | options
        result = score(videos, out=self.out / table, overwrite=True, **settings)
        self._check(table, result, failing)
        return Measured(result)

    def _check(self, table: str, result: Result, failing: Iterable[str] = ()) -> None:
        """`failing` names models that are there to show a failure."""
        scores = result.scores[~result.scores["model"].isin(list(failing))]
        if len(reasons := scores.loc[scores["status"] == "failed", "reason"].unique()):
            self._report(table, "some videos failed", reasons[0])

    def _report(self, table: str, problem: str, detail: str) -> None:
        notice = f"{self.name}/{table}: {problem}"
        display({"text/plain": notice}, raw=True, metadata={PROBLEM: f"{notice}\n    {detail}"})

    def _stored(self, table: str, models: Iterable[str]) -> Measured:
        """From `out`, unless a narrower run has left fewer rows or columns there."""
        if (self.out / table / RUN).exists():
            result = load(self.out / table)
            metrics = {official_name(name) for name in result.run["metrics"]}
            if metrics >= self._free and set(result.summary["model"]) >= set(models):
                return Measured(result, "stored result")
        nearest = self.root / results_folder(self._nearest_profile, self.name) / table / RUN
        return self.of_profile(
            self._nearest_profile if nearest.exists() else DEFAULT_PROFILE, table
        )

    def _named(self, models: Mapping[str, Any]) -> dict[str, Any]:
        return {m: each for m, each in models.items() if not self._models or m in self._models}

    def _by_model(self, videos: str | Iterable[str] | Mapping[str, Any]) -> dict[str, Any]:
        if isinstance(videos, Mapping):
            named = {str(model): self._paths(paths) for model, paths in videos.items()}
            collect(named)
            return named
        by_model: dict[str, list[Path]] = {}
        for task in collect(self._paths(videos)):
            assert task.path
            by_model.setdefault(task.model, []).append(task.path)
        return by_model

    def _paths(self, paths: str | Iterable[str]) -> list[Path]:
        return [self._path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]

    def _path(self, path: str) -> Path:
        return self.root / Path(path).expanduser()
