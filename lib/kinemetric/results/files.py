"""A result folder on disk."""

import contextlib
import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.inputs.formulas import guard, unguard
from kinemetric.results.tables import COLUMNS, FORMAT_VERSION, Tables, make_table
from kinemetric.storage import write_together

RUN, REPORT = "run.json", "report.html"
OPTIONAL = ("terms", "judgements")
ROW_KEY = ["model", "video", "metric", "signature"]


def csv_text(table: pd.DataFrame, missing: str = "") -> str:
    """CSV at full precision, in which text stays text."""
    guarded = table.rename(columns=guard)
    for column in guarded.select_dtypes(exclude="number"):
        guarded[column] = guarded[column].map(guard)
    form: dict[str, Any] = {"index": False, "na_rep": missing, "lineterminator": "\n"}
    text = guarded.to_csv(None, **form)
    # Python 3.11 does not quote a carriage return, though every reader starts a new row there.
    return guarded.to_csv(None, quoting=csv.QUOTE_NONNUMERIC, **form) if "\r" in text else text


def write_tables(tables: Tables, folder: Path) -> None:
    empty = [name for name in OPTIONAL if not len(getattr(tables, name))]
    texts = {folder / f"{n}.csv": csv_text(getattr(tables, n)) for n in COLUMNS if n not in empty}
    write_together(texts | {folder / RUN: json.dumps(tables.run, indent=2) + "\n"})
    for name in empty:
        if len(_read_if_ours(folder, name)):
            (folder / f"{name}.csv").unlink()


def stored_run(folder: Path) -> dict[str, Any]:
    """The folder's `run.json`, or nothing if it has none of ours."""
    with contextlib.suppress(OSError, ValueError):
        run = json.loads((folder / RUN).read_bytes())
        if isinstance(run, dict) and "format_version" in run:
            return run
    return {}


def read_tables(folder: Path) -> Tables:
    if not (run := stored_run(folder)):
        inner = "".join(f". {each.parent} does" for each in sorted(folder.glob(f"*/*/{RUN}"))[:1])
        raise SetupError(f"{folder} holds no readable {RUN} of Kinemetric's{inner}")
    if (version := run["format_version"]) != FORMAT_VERSION:
        raise SetupError(f"{folder} has result format {version}; upgrade Kinemetric to open it")
    tables: dict[str, Any] = {name: _read_table(folder, name) for name in COLUMNS}
    return Tables(**tables, run=run)


def check_nothing_is_dropped(folder: Path, rows: Iterable[tuple[str, ...]]) -> None:
    """Refuse to replace scores unless `rows`, in the order of `ROW_KEY`, cover them all."""
    advice = "Choose another folder, or pass --overwrite (overwrite=True in Python)."
    if not (folder / "scores.csv").exists():
        ours = [*(f"{name}.csv" for name in COLUMNS), RUN, REPORT]
        if foreign := [name for name in ours if (folder / name).exists()]:
            raise SetupError(f"{folder} already holds a {foreign[0]}. {advice}")
        return
    try:
        stored = _read_table(folder, "scores")
        of_sets = set_rows(stored_run(folder), _read_if_ours(folder, "summary"))
    except SetupError as error:
        raise SetupError(f"{error}. {advice}") from error
    coming = set(rows)
    scored = stored.loc[stored["status"] == "ok", ROW_KEY].itertuples(index=False, name=None)
    if dropped := [row for row in (*scored, *of_sets) if row not in coming]:
        model, video, _, signature = dropped[0]
        raise SetupError(
            f"{folder} holds {len(dropped)} scores that this run would drop, such as "
            f"{Path(model, video).as_posix()} ({signature}). {advice}"
        )


def check_files_are_ours(paths: Iterable[Path], folder: Path) -> None:
    """Files in upstream's formats are ours only if `folder` has the `scores.csv` guarding them."""
    present = [path for path in paths if path.exists()]
    if present and not (folder / "scores.csv").exists():
        raise SetupError(f"{present[0]} exists. Choose another folder, or pass --overwrite.")


def set_rows(run: dict[str, Any], summary: pd.DataFrame) -> list[tuple[str, ...]]:
    """The values that belong to a set of videos, as rows with no video."""
    names = [name for name, facts in run.get("metrics", {}).items() if facts.get("of_set")]
    rows = summary[summary["metric"].isin(names) & summary["value"].notna()].assign(video="")
    return list(rows[ROW_KEY].itertuples(index=False, name=None))


def _read_if_ours(folder: Path, name: str) -> pd.DataFrame:
    with contextlib.suppress(SetupError):
        return _read_table(folder, name)
    return make_table(name, [])


def _read_table(folder: Path, name: str) -> pd.DataFrame:
    path, columns = folder / f"{name}.csv", COLUMNS[name]
    if name in OPTIONAL and not path.exists():
        return make_table(name, [])
    try:
        # Read as text: the parser of older pandas loses a number's last bit.
        text = pd.read_csv(path, usecols=list(columns), dtype=str, keep_default_na=False)
        text = text.assign(**{c: text[c].map(unguard) for c in columns if columns[c] is str})
        blanks = {column: {"": "nan"} for column, kind in columns.items() if kind is float}
        return text.replace(blanks).astype(columns)
    except (OSError, ValueError) as error:
        raise SetupError(f"{path} cannot be read as Kinemetric's {name}: {error}") from error
