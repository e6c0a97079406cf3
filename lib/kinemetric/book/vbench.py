"""The VBench chapter: a user's models, and the authors' videos, on the benchmark's prompts."""

import logging
import re
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML

from kinemetric.book import tables, vbench_paper
from kinemetric.book.chapter import Chapter, Measured
from kinemetric.book.footage import LONG_CLIP, generated_clips
from kinemetric.book.parameters import check_names
from kinemetric.datasets import ARCHIVE_SUFFIXES, datasets_folder, unpack
from kinemetric.dropin.long import VBenchLong
from kinemetric.dropin.vbench import VBench
from kinemetric.errors import UnavailableError
from kinemetric.inputs.folders import find_videos
from kinemetric.networks.weights import in_fetch_order
from kinemetric.report.sheet import sheet_html
from kinemetric.result import load
from kinemetric.results.files import csv_text
from kinemetric.results.vbench_files import RESULTS, TABLES
from kinemetric.storage import copy_key, write_atomically
from kinemetric.suites.vbench import released
from kinemetric.suites.vbench.dimensions import DIMENSIONS
from kinemetric.suites.vbench.layout import split_name, stem
from kinemetric.suites.vbench.prompts import read_briefs
from kinemetric.totals import vbench_totals

log = logging.getLogger(__name__)

LONG_COLUMNS = [
    name.format(part)
    for part in ("subject", "background")
    for name in ("vbench.{}_consistency", "vbench_long.{}_consistency", "vde.{}", "vde.{}_anchored")
]


class VBenchChapter(Chapter):
    suite = "vbench"
    described = True
    own_parameters = ("released", "long", "static_filter")

    def __init__(
        self, *, released: str | list[str], long: bool, static_filter: bool, **parameters: Any
    ) -> None:
        super().__init__("vbench", **parameters)
        self._released = [released] if isinstance(released, str) else list(released or [])
        self._bench = VBenchLong if long else VBench
        self._filter: dict[str, Any] = {"static_filter" + "_flag" * long: static_filter}
        self.folder = self.out / "yours"
        # Long has stand-ins of its own, so a dimension is named as the user named it.
        named = parameters["metrics"]
        named = (named if isinstance(named, str) else ",".join(named)).lower().replace(",", " ")
        self._dimensions = list(DIMENSIONS) if "vbench" in named.split() else named.split()

    def long_clip(self) -> Measured:
        """The book's 30-second clip under VBench, VBench-Long and VDE."""
        self.asked |= set(LONG_COLUMNS)
        return self.examples(
            "long", {LONG_CLIP: generated_clips()[LONG_CLIP]}, metrics=LONG_COLUMNS
        )

    def benchmark(self) -> dict[str, Path]:
        """Each model's result file: the released models and then the user's."""
        if self.measure != "nothing":
            try:
                if folders := self._released_folders() | self._your_folders():
                    return {model: self._evaluate(model, path) for model, path in folders.items()}
            except UnavailableError as error:
                self.not_regenerated("yours", error)
            else:
                return {}
        stored = sorted(self.folder.glob(f"*{RESULTS}"))
        return {path.name.removesuffix(RESULTS): path for path in stored}

    def _evaluate(self, model: str, videos: Path) -> Path:
        name, settings = re.sub(r"[/\\]", "_", model), self._settings
        bench = self._bench(settings["device"], None, self.folder, networks=settings["networks"])
        bench.workers, bench.scheduler = settings.get("workers", 1), settings.get("scheduler")
        bench.seed, bench.precision = settings["seed"], self.options.precision
        asked = (name.removeprefix("vbench.") for name in self._dimensions)
        result = bench.evaluate(
            videos,
            name,
            dimension_list=[each for each in asked if each.partition("~")[0] in DIMENSIONS],
            imaging_quality_preprocessing_mode=self.options.imaging_mode,
            overwrite=True,
            **self._filter,
        )
        self._check(f"yours/{model}", result)
        return self.folder / f"{name}{RESULTS}"

    def _your_folders(self) -> dict[str, Path]:
        folders = {}
        for model, path in self._named(self._videos).items():
            if path.name.lower().endswith(ARCHIVE_SUFFIXES):
                path = unpack(path, datasets_folder() / copy_key(path)[:16] / "videos")
            prompts = {brief.prompt.casefold() for brief in read_briefs()}
            # `make reproduce VIDEOS=` gives all chapters the same folders, on these prompts or not.
            if any(split_name(stem(each))[0].casefold() in prompts for each in find_videos(path)):
                folders[model] = path
            else:
                log.warning("%s holds no video named after a prompt, and is left out", model)
        return folders

    def _released_folders(self) -> dict[str, Path]:
        check_names(self._released, released.MODELS, "released model")
        if not (models := list(self._named(dict.fromkeys(self._released)))):
            return {}
        try:
            # Before gigabytes of video are fetched for networks that cannot be had.
            for weights in in_fetch_order(self.weights):
                weights.fetch()
            return {model: released.released_videos(model) for model in models}
        except UnavailableError as error:
            self.not_regenerated("released", error)
            return {}


def benchmark_tables(chapter: VBenchChapter) -> HTML:
    if not (files := chapter.benchmark()):
        return HTML("<p>No videos of the benchmark's prompts were scored: there is no table.</p>")
    totals = vbench_totals(files, partial=True, seed=chapter.options.seed)
    totals.save(chapter.out, overwrite=True)
    runs = {
        model: Measured(load(path.parent / TABLES / path.name.removesuffix(RESULTS)))
        for model, path in files.items()
    }
    remarks = [
        f"{m}: {line}" for m, run in runs.items() for line in run.result.run.get("remarks", [])[:1]
    ]
    pages = [
        tables.caption("Measured", " and ".join(dict.fromkeys(r.label for r in runs.values()))),
        tables.paragraphs(*remarks, *totals.lacking),
        *map(sheet_html, totals.sheets().values()),
    ]
    both = _beside_paper(totals.table, vbench_paper.printed(chapter))
    write_atomically(chapter.out / "totals_beside_paper.csv", csv_text(both))
    if len(both):
        pages += [tables.caption("Quoted and measured", "×100"), tables.frame_html(both, 2)]
        ranks = both.groupby("metric", sort=False)[["quoted", "measured"]].corr("spearman")
        if len(agreement := ranks.xs("quoted", level=1)["measured"].dropna()):
            table = agreement.to_frame("Spearman over models")
            pages.append(tables.indexed_html("Quoted and measured", "rank correlation", table, 2))
    return HTML("".join([*pages, str(tables.problems(list(runs.values())).data)]))


def _beside_paper(ours: pd.DataFrame, printed: pd.DataFrame) -> pd.DataFrame:
    """Stand-ins have other names, and so drop out."""
    theirs = printed.melt(var_name="metric", value_name="quoted", ignore_index=False)
    both = theirs.reset_index().merge(ours.assign(measured=100 * ours["value"]))
    both["difference"] = both["measured"] - both["quoted"]
    return both[["model", "metric", "quoted", "measured", "difference"]]
