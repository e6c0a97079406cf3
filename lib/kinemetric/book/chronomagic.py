"""The ChronoMagic chapter: the authors' videos and a user's, on the benchmark's prompts."""

import logging
from pathlib import Path
from typing import Any

from IPython.display import HTML

from kinemetric.book import chronomagic_paper as paper
from kinemetric.book import tables
from kinemetric.book.chapter import JUDGE_PARAMETERS, Chapter, Measured
from kinemetric.book.parameters import check_names
from kinemetric.errors import SetupError, UnavailableError
from kinemetric.inputs.folders import find_videos
from kinemetric.networks.weights import in_fetch_order
from kinemetric.results.chronomagic_files import write_breakdown
from kinemetric.results.files import csv_text
from kinemetric.storage import write_atomically
from kinemetric.suites.chronomagic import COLUMNS, layout
from kinemetric.suites.chronomagic.prompts import PROMPT_FILES, read_prompts
from kinemetric.suites.chronomagic.released import MODELS, released_videos

log = logging.getLogger(__name__)


class ChronoMagicChapter(Chapter):
    suite = "chronomagic"
    own_parameters = ("prompt_set", "released", "reference", *JUDGE_PARAMETERS)

    def __init__(
        self,
        *,
        prompt_set: str | int | None,
        released: str | None,
        reference: str | None,
        **parameters: Any,
    ) -> None:
        super().__init__("chronomagic", **parameters)
        self._prompt_set = str(prompt_set or "")
        check_names(filter(None, [self._prompt_set]), PROMPT_FILES, "prompt set")
        self._released = self._path(released) if released and released != "hub" else released
        self._reference = self._path(reference) if reference else None

    def benchmark(self) -> dict[str, Measured]:
        """The released models and then the user's, by prompt set."""
        if self.measure == "nothing":
            return self.stored_yours(PROMPT_FILES)
        try:
            theirs = self._your_files()
        except UnavailableError as error:
            self.not_regenerated("yours", error)
            return self.stored_yours(PROMPT_FILES)
        prompt_set = self._prompt_set or ("150" if self._released else "")
        if not (files := self._released_files(prompt_set) | theirs):
            return self.stored_yours(PROMPT_FILES) if self._released else {}
        matched = layout.match(files, prompt_set)
        for line in matched.remarks():
            log.warning("%s", line)
        name = f"yours_{matched.prompt_set}"
        judged = [m.name for m in self.judged if m.suite == self.suite and self.judge.is_named]
        if not (metrics := [*self._settings["metrics"], *judged]):
            raise SetupError("GPT4o-MTScore costs money, so it needs the parameter judge")
        reference = self._reference or matched.prompt_set
        measured = self._score(
            name, matched.videos, metrics=metrics, judge=self.judge, reference=reference
        )
        measured.result.remark(matched.remarks(), self.out / name)
        write_breakdown(measured.result, matched, self.out / name)
        return {matched.prompt_set: measured}

    def _your_files(self) -> dict[str, list[Path]]:
        files = {}
        for model, folder in self._named(self._videos).items():
            found = layout.model_files(folder) if folder.is_dir() else list(find_videos(folder))
            # `make reproduce VIDEOS=` gives all chapters the same folders, on these prompts or not.
            if read_prompts("1649").index.isin([path.stem for path in found]).any():
                files[model] = found
            else:
                log.warning("%s holds no video named after a prompt, and is left out", model)
        return files

    def _released_files(self, prompt_set: str) -> dict[str, list[Path]]:
        if not self._released:
            return {}
        # The closed models have only the smaller set.
        absent = MODELS.keys() - set(paper.paper_table(self, prompt_set).index)
        try:
            # Before gigabytes of video are fetched for networks that cannot be had.
            for weights in self.weights:
                weights.check_code()
            for weights in in_fetch_order(self.weights):
                weights.fetch()
            return released_videos(self._released, prompt_set, self._models, absent)
        except UnavailableError as error:
            self.not_regenerated("released", error)
            return {}


def benchmark_tables(chapter: ChronoMagicChapter) -> HTML:
    pages = []
    for prompt_set, measured in chapter.benchmark().items():
        name = f"table_{prompt_set}"
        values, agreement = paper.beside_paper(measured, paper.paper_table(chapter, prompt_set))
        for ending, table in {"beside_paper": values, "agreement": agreement}.items():
            write_atomically(chapter.out / f"{name}_{ending}.csv", csv_text(table))
        pages += [
            f"<h4>{prompt_set} prompts</h4>",
            tables.paragraphs(*measured.result.run.get("remarks", [])),
            tables.measured(chapter, name, [measured], list(COLUMNS)).data,
            paper.beside_paper_html(values, agreement),
            tables.problems([measured]).data,
        ]
    nothing = "<p>No videos of the benchmark's prompts were scored, so there is no table here.</p>"
    return HTML("".join(map(str, pages)) or nothing)
