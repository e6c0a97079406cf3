"""Reading a manifest: CSV, TSV, JSON or JSON Lines."""

import csv
import io
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from kinemetric.errors import SetupError
from kinemetric.inputs.edit import OTHER_INPUTS
from kinemetric.inputs.folders import absolute
from kinemetric.inputs.formulas import unguard
from kinemetric.inputs.task import TARGETS, clean_targets
from kinemetric.video.clip import Role

MAX_BYTES = 200_000_000
MAX_TITLE_ROWS = 20
FIELDS = ("video", "model", "prompt", *OTHER_INPUTS, *TARGETS)

Record = tuple[str, list[tuple[str, object]]]
"""Where in the file a record stands, and its fields."""
Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Entry:
    video: str
    model: str
    prompt: str
    path: Path
    others: tuple[tuple[Role, Path], ...] = ()
    targets: tuple[tuple[str, str], ...] = ()


def read_manifest(path: Path) -> list[Entry]:
    is_table = path.suffix.lower() not in JSON_READERS
    return read_records(path, partial(_entry, path.parent, is_table))


def read_records(
    path: Path,
    parse: Callable[[Record], Parsed],
    headers: Sequence[str] = ("video",),
    kind: str = "Manifest",
) -> list[Parsed]:
    """`parse` raises `ValueError` on a record that will not do. A table has one of `headers`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB, the limit")
        text = path.read_text(encoding="utf-8-sig")
        records = JSON_READERS.get(path.suffix.lower(), partial(_table, headers))(text)
        if not (parsed := [parse(record) for record in records]):
            raise ValueError("it lists no videos")
        return parsed
    except UnicodeDecodeError as error:
        raise SetupError(f"{kind} {path}: it is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise SetupError(f"{kind} {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise SetupError(f"{kind} {path}: it is not JSON: {error}") from error
    except (ValueError, csv.Error, RecursionError) as error:
        raise SetupError(f"{kind} {path}: {error}") from error


def _entry(folder: Path, is_table: bool, record: Record) -> Entry:
    place, pairs = record
    fields: dict[str, str] = {}
    for key, value in pairs:
        if (name := key.strip().lower().replace("colour", "color")) not in FIELDS:
            continue
        if name in fields:
            raise ValueError(f"{place} has two fields named {name}")
        if isinstance(value, list) and name in TARGETS:
            value = " and ".join(map(str, value))
        if isinstance(value, list | dict) and name not in (*OTHER_INPUTS, *TARGETS):
            raise ValueError(f"{place}: {name} must be text")
        text = "" if value is None else str(value).replace("\0", "")
        fields[name] = (unguard(text) if is_table else text).strip()
    if not (video := fields.get("video", "").replace("\\", "/")):
        raise ValueError(f"{place} names no video")
    others = tuple(
        (role, absolute(folder / fields[role].replace("\\", "/")))
        for role in OTHER_INPUTS
        if fields.get(role)
    )
    model, prompt = fields.get("model", ""), fields.get("prompt", "")
    targets = clean_targets({name: fields[name] for name in TARGETS if name in fields})
    return Entry(video, model, prompt, absolute(folder / video), others, tuple(targets.items()))


def _table(headers: Sequence[str], text: str) -> Iterator[Record]:
    """The header is the first row, under any separator, with one of those names in it."""
    lines = list(io.StringIO(text))
    for start, separator in itertools.product(range(min(MAX_TITLE_ROWS, len(lines))), ",;\t|"):
        header = next(csv.reader([lines[start]], delimiter=separator, skipinitialspace=True), [])
        if any(cell.strip().lower() in headers for cell in header):
            break
    else:
        first = f"the first line is {''.join(lines[:1]).strip()[:200]!r}"
        raise ValueError(f"no header row has a column named {' or '.join(headers)}; {first}")
    for place, row in _rows(lines, start + 1, separator):
        if "".join(row[len(header) :]).strip():
            raise ValueError(
                f"{place} has more cells than the header: quote text with {separator!r}"
            )
        if "".join(row).strip() and row != header:
            yield place, list(zip(header, row, strict=False))


def _rows(lines: list[str], start: int, separator: str) -> Iterator[tuple[str, list[str]]]:
    rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in rows:
            yield f"line {line}", row
            line = start + 1 + rows.line_num
    except csv.Error as error:
        advice = "If a cell starts with a quotation mark, quote the whole cell and double that mark"
        raise ValueError(f"line {line}: {error}. {advice}.") from error


def _json(text: str) -> list[Record]:
    items = json.loads(text)
    if not isinstance(items, list):
        raise ValueError("it must be a list of objects")
    return [_object(f"item {number}", item) for number, item in enumerate(items, 1)]


def _json_lines(text: str) -> list[Record]:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                records.append(_object(f"line {number}", json.loads(line)))
            except json.JSONDecodeError as error:
                raise ValueError(f"line {number} is not JSON: {error.msg}") from error
    return records


def _object(place: str, item: object) -> Record:
    if not isinstance(item, dict):
        raise ValueError(f"{place} is not an object")
    return place, list(item.items())


JSON_READERS = {".json": _json, ".jsonl": _json_lines, ".ndjson": _json_lines}
