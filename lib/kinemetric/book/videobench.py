"""The Video-Bench chapter's judged table. Nothing is sent unless a judge is named."""

import logging
from typing import Any

from IPython.display import HTML

from kinemetric.book import tables, time_lapse
from kinemetric.book import videobench_paper as paper
from kinemetric.book.chapter import JUDGE_PARAMETERS, Chapter, Measured
from kinemetric.errors import UnavailableError
from kinemetric.inputs.collect import collect
from kinemetric.inputs.task import Task
from kinemetric.report.grid import usage_lines
from kinemetric.results.files import csv_text
from kinemetric.running import Run
from kinemetric.storage import write_atomically
from kinemetric.suites.videobench import layout
from kinemetric.suites.videobench.dimensions import BY_METRIC

log = logging.getLogger(__name__)

SAMPLE_PROMPTS = 2
TABLE = "videobench"


class VideoBenchChapter(Chapter):
    suite = "videobench"
    own_parameters = tuple(JUDGE_PARAMETERS)

    def __init__(self, **parameters: Any) -> None:
        super().__init__("videobench", **parameters)
        self._chosen = [metric for metric in self.judged if metric.suite == self.suite]

    def table(self) -> HTML:
        try:
            tasks, remarks = self._tasks() if self.measure != "nothing" else ([], [])
            run = Run(self._chosen, self.options, self.judge, self._settings["networks"])
            if tasks and not self.judge.is_named:
                lines = usage_lines(run.estimate(tasks).to_dict("index"))  # type: ignore[arg-type]
                return HTML(
                    tables.paragraphs(
                        "No judge is named. The paper's would take:", *lines, *remarks
                    )
                )
            if tasks:
                result = run.score(tasks, folder := self.out / f"yours_{TABLE}", overwrite=True)
                result.remark(remarks, folder)
                self._check("yours", result)
                return self._pages(Measured(result))
        except UnavailableError as error:
            return HTML(tables.paragraphs(self.not_regenerated("yours", error), str(error)))
        if self.measure == "nothing" and (stored := self.stored_yours([TABLE])):
            return self._pages(stored[TABLE])
        return HTML(
            tables.paragraphs("No videos were judged, so there is no table here.", *remarks)
        )

    def _tasks(self) -> tuple[list[Task], list[str]]:
        if not self._videos:
            if not (self.judge.is_named and self.measure == "all"):
                return [], []
            clips = self._named(time_lapse.generated_clips())
            samples = {model: each()[:SAMPLE_PROMPTS] for model, each in clips.items()}
            return collect(samples), ["These are FETV's clips, and not of the benchmark's prompts."]
        dimensions = [BY_METRIC[metric.name] for metric in self._chosen]
        files = layout.in_folders(self._videos)
        present = {model for folder in files.values() for model in folder}
        if self._models and not (models := [model for model in self._models if model in present]):
            return [], []
        matched = layout.match(files, dimensions, models if self._models else ())
        for line in matched.remarks() if matched.tasks else []:
            log.warning("%s", line)
        none = ["None of the videos is named after one of the benchmark's prompts."]
        return matched.tasks, matched.remarks() if matched.tasks else none

    def _pages(self, measured: Measured) -> HTML:
        result = measured.result
        pages = [
            tables.paragraphs(*result.run.get("remarks", [])),
            tables.measured(self, "table", [measured], list(BY_METRIC)).data,
        ]
        ranked = paper.with_ranks(result.summary, result.scores, self.options.seed)
        ranks = ranked[ranked["metric"].isin(list(paper.RANKS))].drop(columns=["n", "n_missing"])
        write_atomically(self.out / "table_ranks.csv", csv_text(ranks.drop(columns="signature")))
        if len(ranks):
            ranks = ranks.assign(source="the mean of each model's ranks in the table above")
            names = [name for name in paper.RANKS if name in set(ranks["metric"])]
            pages.append(paper.leaderboard_html(ranks, "Measured", names).data)
        theirs = paper.printed(self)
        marked = any(facts["mark"] for facts in result.run["metrics"].values())
        if not marked and result.summary["model"].isin(theirs["model"]).any():
            pages.append(tables.beside_paper([measured], theirs, {}).data)
        pages += [
            tables.problems([measured]).data,
            tables.paragraphs(*usage_lines(result.run["judge"])),
        ]
        return HTML("".join(map(str, pages)))
