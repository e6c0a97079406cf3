"""A user's own table, from a file or a pandas frame."""

import contextlib
import functools
import math
import os
import re
from collections.abc import Callable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.inputs.formulas import unguard
from kinemetric.inputs.manifest import MAX_BYTES, Record, read_records
from kinemetric.video.file import VIDEO_SUFFIXES

Table = str | os.PathLike[str] | pd.DataFrame
NUMBERS = ("value", "weight", "rating", "seconds")
MISSING = ("", "na", "n/a", "#n/a", "none", "null")
QUICK_FROM_BYTES = 5_000_000


def title(kind: str, source: object) -> str:
    return f"{kind} {source}" if isinstance(source, str | os.PathLike) else kind


def read_frame(
    source: Table, kind: str, required: Sequence[str], optional: Sequence[str]
) -> pd.DataFrame:
    """Indexed by each row's place in the source. What is absent is empty text, or NaN."""
    names = [*required, *optional]
    if not isinstance(source, pd.DataFrame):
        # What pandas cannot take as it stands is read line by line, which names any fault.
        with contextlib.suppress(OSError, ValueError, SetupError):
            if QUICK_FROM_BYTES < (path := Path(source).expanduser()).stat().st_size <= MAX_BYTES:
                cells = pd.read_csv(
                    path, header=None, dtype=object, na_filter=False, skipinitialspace=True
                )
                cells.index += 1
                return read_frame(
                    cells.iloc[1:].set_axis(cells.iloc[0], axis=1), kind, required, optional
                )

    @functools.cache
    def picker(keys: tuple[str, ...]) -> Callable[[Sequence[Any]], Any]:
        given = [re.sub("[ -]", "_", str(key).strip().lower()) for key in keys]
        if twice := [name for name in names if given.count(name) > 1]:
            raise ValueError(f"it has two columns named {twice[0]}")
        return itemgetter(*(given.index(name) if name in given else -1 for name in names))

    def parse(record: Record) -> tuple[object, ...]:
        keys, cells = zip(*record[1] or [("", None)], strict=True)
        return record[0], *picker(keys)((*cells, None))

    try:
        if isinstance(source, pd.DataFrame):
            columns = picker(tuple(source))([*(c.to_numpy() for _, c in source.items()), None])
            places = [f"row {label}" for label in source.index]
            table = pd.DataFrame(dict(zip(names, columns, strict=True)), places, dtype=object)
        else:
            rows = read_records(Path(source).expanduser(), parse, kind=kind)
            table = pd.DataFrame(rows, columns=["place", *names], dtype=object).set_index("place")
        for name in names:
            table[name] = _numbers(table[name]) if name in NUMBERS else texts(table[name])
            empty = table[name].isna() if name in NUMBERS else table[name] == ""
            if name in required and empty.all():
                raise ValueError(f"it has no {name}. It needs the columns {', '.join(required)}.")
            if name in required and name not in NUMBERS and empty.any():
                raise ValueError(f"{empty.idxmax()} has no {name}")
            spellings: dict[str, str] = {}
            for text in table[name].unique() if name in ("model", "metric", "question") else ():
                folded = normalize("NFKC", text).casefold().rstrip(".")
                if (first := spellings.setdefault(folded, text)) != text:
                    raise ValueError(
                        f"it has the {name}s {first} and {text}. Spell them alike, or rename one."
                    )
    except ValueError as error:
        raise SetupError(f"{title(kind, source)}: {error}") from error
    except TypeError as error:
        raise SetupError(f"{title(kind, source)}: cells must be text or numbers") from error
    return table


def texts(column: pd.Series) -> "pd.Categorical[str]":
    """Each distinct cell is cleaned once, since a large table repeats a few."""
    codes, cells = pd.factorize(column)
    # A column of whole numbers turns to floats wherever it has a gap.
    whole = (int(c) if isinstance(c, float) and c.is_integer() else c for c in cells)
    plain = (normalize("NFC", str(cell)).replace("\xa0", " ") for cell in whole)
    return pd.Categorical([*(unguard(cell).strip() for cell in plain), ""])[codes]


def video_key(model: str, video: str) -> str:
    """What is left of a video's name without its suffix and its model's folder."""
    inside = ("/" + video.replace("\\", "/")).rpartition(f"/{model}/")[2].lstrip("./")
    stem, dot, suffix = inside.rpartition(".")
    return stem if dot + suffix.lower() in VIDEO_SUFFIXES else inside


def _numbers(column: pd.Series) -> pd.Series:
    try:
        numbers = column.astype(float)
    except (ValueError, TypeError, OverflowError):
        commas = [cell for cell in column if isinstance(cell, str) and "," in cell]
        # One comma that cannot mark thousands settles it for the column.
        if commas and all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", c.strip()) for c in commas):
            place = f"{(column == commas[0]).idxmax()}: {column.name} {commas[0]}"
            raise ValueError(f"{place} can be read two ways. Write it without a comma.") from None
        found = [_number(cell, f"{place}: {column.name}") for place, cell in column.items()]
        numbers = pd.Series(found, column.index, float)
    if (infinite := np.isinf(numbers.to_numpy())).any():
        raise ValueError(f"{column.index[infinite][0]}: {column.name} is infinite")
    return numbers


def _number(cell: Any, place: str) -> float:
    text = "" if pd.isna(cell) else str(cell).strip().replace("\N{MINUS SIGN}", "-")
    try:
        return math.nan if text.lower() in MISSING else float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"{place} {text!r} is not a number") from None
