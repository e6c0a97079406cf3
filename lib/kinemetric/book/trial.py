"""The faults chapter: every registered metric scored on the graded clips, timed, and stored."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from kinemetric.book import graded
from kinemetric.book.figures import write_if_changed
from kinemetric.book.layout import DEFAULT_PROFILE, results_folder
from kinemetric.book.survey import Survey
from kinemetric.engine.cache import Cache
from kinemetric.engine.job import Job
from kinemetric.engine.run import Engine
from kinemetric.errors import UnavailableError
from kinemetric.inputs.collect import collect
from kinemetric.inputs.edit import Edit
from kinemetric.results.files import RUN, csv_text, stored_run
from kinemetric.results.provenance import describe_run
from kinemetric.scoring import score
from kinemetric.suites.metric import Metric, Score, official_name

TIMINGS = 2
TOGETHER = "all of them in one run"
INDEX = ["fault", "grade", "shot"]


@dataclass(frozen=True)
class Trial:
    values: pd.DataFrame
    """A column per metric and a row per `INDEX`. A metric of a set has the shot `all`."""
    costs: pd.DataFrame
    run: dict[str, Any]
    """A run's description, with each metric's `needs` and the `gaps` in its values."""
    note: str = ""

    @property
    def label(self) -> str:
        return "; ".join(filter(None, [f"{self.run['date']}, {self.run['hardware']}", self.note]))


class _TimedEngine(Engine):
    def _load(self, jobs: Sequence[Job]) -> None:
        super()._load(jobs)
        self.loaded_at = time.perf_counter()


class FaultsChapter(Survey):
    def __init__(self, **parameters: Any) -> None:
        super().__init__("faults", **parameters)

    def trial(self, clips: graded.Clips, reference: list[Edit]) -> Trial:
        if self.measure != "all":
            return self._stored_trial()
        try:
            self._store_values(clips, reference)
            self._store_costs(clips["noise", 1][0])
        except UnavailableError as error:
            stored, problem = self._stored_trial(), self.not_regenerated("values", error)
            return replace(stored, note=f"{stored.note}, {problem}")
        return _read(self.out)

    def _stored_trial(self) -> Trial:
        folder, note = self.out, "stored result"
        if not (folder / "costs.csv").exists():
            folder = self.root / results_folder(DEFAULT_PROFILE, self.name)
            note += f" of the {DEFAULT_PROFILE} profile"
        stored = _read(folder)
        if lacking := sorted(self.asked - set(map(official_name, stored.values.columns))):
            note += f", which lacks {', '.join(lacking)}"
        return replace(stored, note=note)

    def _described(self) -> dict[str, Any]:
        device, networks = self._settings["device"], self._settings["networks"]
        return describe_run(self.metrics, self.options, device, networks)

    def _store_values(self, clips: graded.Clips, reference: list[Edit]) -> None:
        models = {f"{fault} {grade}": edits for (fault, grade), edits in clips.items()}
        inputs = [
            (t.model, t.prompt, t.clip.identity(), [o.clip.identity() for o in t.others.values()])
            for t in collect(models | {"reference": reference})
        ]

        def key() -> tuple[object, ...]:
            files = [path.read_bytes() for path in self.out.glob("values.csv")]
            return inputs, self._described() | {"date": ""}, stored_run(self.out), files

        # Even from cached signals, some 4,000 scores take seconds. The mark is kept in the
        # cache, so that a fresh clone measures again.
        if Cache().read(key()) is not None:
            return
        result = score(models, reference=reference, **self._settings)
        of_sets = [metric.name for metric in self.metrics if metric.of_set]
        sets = result.summary[result.summary["metric"].isin(of_sets)].assign(video="all")
        rows = pd.concat([result.scores, sets])
        rows[["fault", "grade"]] = rows["model"].str.rsplit(n=1, expand=True)
        values = rows.rename(columns={"video": "shot"}).pivot(
            index=INDEX, columns="metric", values="value"
        )
        gaps = result.scores.query("status != 'ok'").groupby(["metric", "status", "reason"]).size()
        run = result.run | {
            "date": result.run["date"][:10],
            "needs": {m.name: ["real videos"] * bool(m.of_set) + [*m.needs] for m in self.metrics},
            "gaps": gaps.rename("clips").reset_index().to_dict("records"),
        }
        text = csv_text(values[self._settings["metrics"]].reset_index())
        changed = write_if_changed(self.out / "values.csv", text)
        if changed or stored_run(self.out) | {"date": run["date"]} != run:
            write_if_changed(self.out / RUN, json.dumps(run, indent=2) + "\n")
        if result.failed:
            self._report("values", "some videos failed", gaps.xs("failed", level=1).index[0][1])
        else:
            Cache().write({}, key())

    def _store_costs(self, clip: Edit) -> None:
        """A metric is timed again only under another signature, hardware or size of clip."""
        path, run = self.out / "costs.csv", self._described()
        setting = f"{run['hardware']}, on {graded.LENGTH} frames of {graded.SIDE}×{graded.SIDE}"
        stored = pd.read_csv(path).query("setting == @setting") if path.exists() else pd.DataFrame()
        known = {(row["metric"], row["signature"]): row for row in stored.to_dict("records")}
        rows = []
        for name, metrics in (
            {m.name: [m] for m in self.metrics} | {TOGETHER: self.metrics}
        ).items():
            signature = " ".join(metric.signature(self.options) for metric in metrics)
            if (name, signature) not in known:
                seconds = min(self._seconds(metrics, clip) for _ in range(TIMINGS)) / graded.LENGTH
                known[name, signature] = {
                    "metric": name,
                    "seconds_per_frame": round(seconds, 6),
                    "date": run["date"][:10],
                    "setting": setting,
                    "signature": signature,
                }
            rows.append(known[name, signature])
        write_if_changed(path, csv_text(pd.DataFrame(rows), missing="nan"))

    def _seconds(self, metrics: list[Metric], clip: Edit) -> float:
        """NaN if the clip gets no score, since giving up is quick."""
        if not any(collect([clip])[0].given.issuperset(metric.needs) for metric in metrics):
            return float("nan")
        options = replace(self.options, reference="clean takes")
        engine = _TimedEngine(metrics, options, self._settings["device"], Cache(enabled=False))
        (outcome,) = engine.run(collect([clip]), progress=False)
        scored = any(isinstance(each, Score) and not each.reason for each in outcome.scores)
        return time.perf_counter() - engine.loaded_at if scored else float("nan")


def _read(folder: Path) -> Trial:
    values, costs = (pd.read_csv(folder / f"{name}.csv") for name in ("values", "costs"))
    return Trial(values.set_index(INDEX), costs.set_index("metric"), stored_run(folder))
