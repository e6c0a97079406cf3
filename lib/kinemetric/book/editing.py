"""The editing chapter: a user's methods on the data sets, and the tables that only it has."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML

from kinemetric.book import tables
from kinemetric.book.chapter import Chapter, Measured
from kinemetric.book.edits import CLEAN, EXPECTED_WORSE
from kinemetric.book.parameters import check_names
from kinemetric.inputs.collect import collect
from kinemetric.inputs.edit import Edit
from kinemetric.results.files import csv_text
from kinemetric.storage import write_atomically
from kinemetric.suites.editing import COLUMNS, COMPANIONS, layout, package

log = logging.getLogger(__name__)

MANIFEST = "manifest"


class EditingChapter(Chapter):
    suite = "editing"
    own_parameters = ("datasets", "data_root", "fields", "manifest")

    def __init__(
        self,
        *,
        datasets: str | list[str],
        data_root: str | None,
        fields: Mapping[str, str] | None,
        manifest: str | None,
        protocol: str | None,
        **parameters: Any,
    ) -> None:
        super().__init__("editing", protocol=protocol or "65f", **parameters)
        self._protocol = protocol
        self._datasets = [datasets] if isinstance(datasets, str) else list(datasets)
        check_names(self._datasets, layout.FOLDERS, "data set")
        self._data_root = self._path(data_root) if data_root else None
        self._fields = fields or {}
        self._manifest = self._path(manifest) if manifest else None
        # Read now, so that a mistake shows before the book's own clips are scored.
        self._theirs = self._find_edits() if self.measure != "nothing" else {}

    def yours(self) -> dict[str, Measured]:
        """The user's methods, by data set."""
        if self.measure == "nothing":
            return self.stored_yours([*layout.FOLDERS, MANIFEST])
        return {
            name: self._score(f"yours_{name}", edits, protocol=self._protocol or protocol)
            for name, (edits, protocol) in self._theirs.items()
        }

    def _find_edits(self) -> dict[str, tuple[dict[str, list[Edit]], str]]:
        """For each table: the edits by method, and the protocol that goes with their layout."""
        found: dict[str, tuple[dict[str, list[Edit]], str]] = {}
        roots: dict[str, Path] = self._named(self._videos)
        if self._data_root:
            package.adopt_checkpoints(self._data_root)
        for name in self._datasets:
            inner = layout.FOLDERS[name]
            # `make reproduce VIDEOS=` gives all chapters the same folders, edits or not.
            marked = {m: root for m, root in roots.items() if any(package.search(root, inner, 1))}
            if not (marked or (roots and self._data_root and name == "five")):
                continue
            data = layout.read_dataset(name, self._data_root, self._fields)
            unmarked = {} if data.packaged else roots
            held = marked | {m: r for m, r in unmarked.items() if data.results_folder(r, m)}
            if held:
                found[name] = {m: data.edits(root, m) for m, root in held.items()}, data.protocol
        placed = {method for edits, _ in found.values() for method in edits}
        others = {method: root for method, root in roots.items() if method not in placed}
        if others and not self._manifest:
            sets = " or ".join(self._datasets)
            log.warning("Left out, as they hold no edits of %s: %s", sets, ", ".join(others))
        if self._manifest:
            listed: dict[str, list[Edit]] = {}
            for task in collect(others or None, self._manifest):
                paths: dict[str, Any] = {role: each.path for role, each in task.others.items()}
                edit = Edit(str(task.path), prompt=task.prompt, name=task.video, **paths)
                listed.setdefault(task.model, []).append(edit)
            if listed := self._named(listed):
                found[MANIFEST] = listed, "65f"
        return found


def nine_columns(chapter: Chapter, name: str, parts: list[Measured]) -> HTML:
    """The table, also written with a row per method: scaled means, and then their valid counts."""
    page = tables.measured(chapter, name, parts, list(COLUMNS))
    for part in parts:
        described = tables.forms(part, list(COLUMNS))
        wide = part.result.summary.set_index("model")
        rows = {facts["title"]: wide[wide["metric"] == m] for m, facts in described.items()}
        columns = {f["title"]: rows[f["title"]]["value"] * f["factor"] for f in described.values()}
        columns |= {f"{title} n": each["n"] for title, each in rows.items()}
        table = pd.DataFrame(columns).rename_axis(index="method").reset_index()
        write_atomically(chapter.out / f"{name}_wide.csv", csv_text(table, missing="nan"))
    return page


def your_tables(chapter: EditingChapter) -> HTML:
    pages = []
    for name, measured in chapter.yours().items():
        parts = [
            nine_columns(chapter, f"table_{name}", [measured]),
            tables.measured(chapter, f"table_{name}_companions", [measured], list(COMPANIONS)),
            tables.problems([measured]),
        ]
        pages.append(f"<h4>{name}</h4>" + "".join(str(part.data) for part in parts))
    return HTML("".join(pages) or "<p>No method of yours was given, so there is no table here.</p>")


def expected_order(measured: Measured) -> pd.DataFrame:
    """For each column and fault, whether the faulty edit scores worse than the clean one."""
    values = measured.result.summary.set_index(["metric", "model"])["value"]
    rows = []
    for name, faulty in EXPECTED_WORSE.items():
        for metric, facts in tables.forms(measured, [name]).items():
            sign = 1 if facts["higher_is_better"] else -1
            holds = all(sign * values[metric, CLEAN] > sign * values[metric, m] for m in faulty)
            rows.append((facts["title"], ", ".join(faulty), "yes" if holds else "no"))
    return pd.DataFrame(rows, columns=["column", "should put these below the clean edit", "does"])
