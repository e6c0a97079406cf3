"""Which of the user's videos are worth cutting."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unicodedata import normalize

from kinemetric.curation.rules import CurationRules
from kinemetric.engine.probe import Probed
from kinemetric.errors import SetupError, UnavailableError
from kinemetric.results.records import MISSING, Table, read_frame, title, video_key
from kinemetric.suites.chronomagic.prompts import NO_CATEGORY, read_prompts
from kinemetric.video.clip import VideoInfo

log = logging.getLogger(__name__)

COUNTS = ("views", "likes", "comments")
# A count is whole, so a mark before three digits can only part thousands.
COUNT = re.compile(r"(\d+|[1-9]\d{0,2}(?:[,. '\u2019\u202f]\d{3})+)(?:[.,]00?)?")
BENCHMARK_ID = re.compile(r".+_\d+(\.\d+)?")

Facts = dict[str, Any]


@dataclass(eq=False)
class Source:
    name: str
    path: Path
    probed: Probed
    facts: Facts = field(default_factory=dict)
    """Its row of the metadata."""

    @property
    def info(self) -> VideoInfo:
        assert self.probed.info
        return self.probed.info

    @property
    def fps(self) -> float:
        assert self.info.fps
        return self.info.fps

    @property
    def category(self) -> str:
        return self.facts.get("category") or NO_CATEGORY


def read_metadata(table: Table | None, rules: CurationRules) -> dict[str, Facts]:
    """By video. A count that is not given is None."""
    needed = [name for name in COUNTS if getattr(rules, f"min_{name}")]
    if table is None:
        if needed:
            raise SetupError(f"A least number of {needed[0]} needs a table: pass --metadata.")
        return {}
    where = title("Metadata", table)
    frame = read_frame(table, "Metadata", ["video"], ["id", "category", *needed])
    if lacking := [name for name in needed if (frame[name] == "").all()]:
        raise SetupError(f"{where}: it has no {lacking[0]}, which the filter needs")
    rows: dict[str, Facts] = {}
    for place, row in zip(frame.index, frame.to_dict("records"), strict=True):
        facts = {"id": row["id"], "category": row["category"]}
        facts |= {name: _count(row[name], f"{where}: {place}: {name}") for name in needed}
        if rows.setdefault(video_key("", row["video"]), facts) != facts:
            raise SetupError(f"{where}: {place} differs from an earlier row for {row['video']}")
    return rows


def _count(cell: str, place: str) -> int | None:
    if found := COUNT.fullmatch(cell):
        return int(re.sub(r"\D", "", found[1]))
    if re.fullmatch(r"\d(\.\d+)?e\+?\d\d?", cell, re.I):
        return round(float(cell))
    if cell.lower() not in (*MISSING, "nan"):
        raise SetupError(f"{place} {cell!r} is not a whole number")
    return None


def describe(sources: Sequence[Source], rows: dict[str, Facts]) -> None:
    """A video takes the row that names the most of the end of its path."""
    for source in sources:
        parts = normalize("NFC", source.path.as_posix()).split("/")
        names = (video_key("", "/".join(parts[start:])) for start in range(len(parts)))
        source.facts = next((rows[name] for name in names if name in rows), {})
    unlisted = [source.name for source in sources if not source.facts]
    if rows and len(unlisted) == len(sources):
        raise SetupError(f"The metadata has no row for any of the videos, such as {unlisted[0]}")
    if rows and unlisted:
        log.warning("%d videos are not in the metadata, such as %s", len(unlisted), unlisted[0])


def refusals(sources: Sequence[Source], rules: CurationRules) -> dict[str, str]:
    """Why a video is left out, by its name."""
    ids = {each.name: {each.path.stem, each.facts.get("id", "")} - {""} for each in sources}
    benchmark = set() if rules.keep_benchmark else _benchmark_ids(set().union(*ids.values()))
    reasons: dict[str, str] = {}
    first: dict[str, str] = {}
    # The benchmark's come first, so that a copy under another name goes with them.
    for source in sorted(sources, key=lambda each: not ids[each.name] & benchmark):
        # A broken download must not stand for a good one of the same id.
        marks = [source.probed.identity, *filter(None, [source.facts.get("id")])]
        marks = [] if source.probed.error else marks
        if own := ids[source.name] & benchmark:
            reasons[source.name] = f"benchmark: its id is {min(own)}"
        elif unpopular := _unpopular(source.facts, rules):
            reasons[source.name] = f"metadata: {unpopular}"
            continue
        elif twin := next((first[mark] for mark in marks if mark in first), ""):
            reasons[source.name] = f"duplicate: of {twin}"
        first |= {mark: source.name for mark in marks if mark not in first}
    return reasons


def _unpopular(facts: Facts, rules: CurationRules) -> str:
    for name in COUNTS:
        if (least := getattr(rules, f"min_{name}")) and (facts.get(name) or 0) < least:
            count = facts.get(name)
            return f"its {name} are not given" if count is None else f"it has {count} {name}"
    return ""


def _benchmark_ids(names: set[str]) -> set[str]:
    """The list is fetched only if a name has the form of an id."""
    try:
        return set(read_prompts("1649").index) if any(map(BENCHMARK_ID.fullmatch, names)) else set()
    except UnavailableError as error:
        advice = "To go on without the benchmark's ids, pass --keep-benchmark."
        raise UnavailableError(f"{error}. {advice}", error.needs) from error
