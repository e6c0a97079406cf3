"""What `kinemetric.curate` returns, and its files."""

import json
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from kinemetric.curation.writing import CLIP_NAME
from kinemetric.errors import SetupError
from kinemetric.inputs.formulas import unguard
from kinemetric.results.files import csv_text
from kinemetric.results.ledger import Ledger
from kinemetric.suites.chronomagic.prompts import NO_CATEGORY

CLIPS, RECORD = "clips", "curation.json"
FILES = ("manifest.csv", "dropped.csv", "statistics.csv", RECORD)
SPAN = ["origin", "first_frame", "last_frame"]
BINS = {
    "duration": {"0-15 s": 15, "15-30 s": 30, "30-60 s": 60, "over 60 s": math.inf},
    "caption length": {"1-50 words": 50, "51-100 words": 100, "over 100 words": math.inf},
    "aesthetics": {"0-4": 4, "4-6": 6, "over 6": math.inf},
}


@dataclass(frozen=True, repr=False)
class Dataset:
    manifest: pd.DataFrame
    """A row per clip."""
    dropped: pd.DataFrame
    """A row for each video or stretch that is in no clip, and for each failure."""
    run: dict[str, Any]

    @property
    def failed(self) -> bool:
        return bool((self.dropped["status"] == "failed").any())

    @property
    def statistics(self) -> pd.DataFrame:
        """Shares are of the clips that have a value."""
        clips = self.manifest
        words = clips["prompt"].map(lambda text: len(text.split()) or math.nan)
        quantities = {
            "category": clips["category"],
            "duration": clips["seconds"],
            "resolution": clips[["width", "height"]].min(axis=1).map("{}p".format),
            "caption length": words,
            **{name: clips[name] for name in clips.filter(regex="^(kind|aesthetics)").columns},
        }
        rows = []
        for name, values in quantities.items():
            if bins := BINS.get(name.partition("~")[0]):
                values = pd.cut(values.astype(float), [-math.inf, *bins.values()], labels=[*bins])
            counts = values[values != ""].value_counts(sort=not bins)
            rows += [(name, b, n, 100 * n / t) for b, n in counts.items() if (t := counts.sum())]
        return pd.DataFrame(rows, columns=["quantity", "bin", "clips", "percent"])

    def save(self, out: Path) -> None:
        texts = map(csv_text, (self.manifest, self.dropped, self.statistics))
        contents = [*texts, json.dumps(self.run, indent=2) + "\n"]
        Ledger(out).write(dict(zip(FILES, contents, strict=True)))

    def __repr__(self) -> str:
        lines = [f"Clips: {len(self.manifest)}, {self.manifest['seconds'].sum():,.1f} s in all"]
        for quantity, rows in self.statistics.query("clips > 0").groupby("quantity", sort=False):
            shares = (f"{row.bin} ({row.percent:.0f}%)" for row in rows.head(8).itertuples())
            lines.append(f"  {quantity}: {', '.join(shares)}{', ...' * (len(rows) > 8)}")
        dropped = self.dropped.query("status == 'dropped'")["reason"].str.split(":").str[0]
        causes = [f"{cause} ({count})" for cause, count in dropped.value_counts().items()]
        lines += [f"Dropped: {', '.join(causes)}"] * bool(causes)
        failed = self.dropped.query("status == 'failed'")
        for row in failed.head(1).itertuples():
            lines.append(f"Failed: {len(failed)}, such as {row.origin}: {row.reason}")
        return "\n".join(lines)


def check_replaceable(out: Path, signatures: Collection[str]) -> None:
    Ledger(out).check_replaceable(FILES)
    earlier = json.loads((out / RECORD).read_bytes())["metrics"] if (out / RECORD).exists() else {}
    if lost := [
        each["signature"] for each in earlier.values() if each["signature"] not in signatures
    ]:
        raise _would_drop(out, f"values that this run would drop ({lost[0]})")


def stored_manifest(out: Path) -> pd.DataFrame:
    if (path := out / FILES[0]).exists() and Ledger(out).is_ours(path):
        return pd.read_csv(path, dtype=str, keep_default_na=False).map(unguard)
    return pd.DataFrame(columns=["video", "origin", "category"])


def check_nothing_is_dropped(
    out: Path, categories: Mapping[Path, str], failures: Mapping[str, str]
) -> None:
    """`categories` has each clip of this run, and `failures` each video that cannot be read."""
    rows = stored_manifest(out)[["video", "origin", "category"]].to_numpy()
    stale = [(video, origin) for video, origin, _ in rows if out / video not in categories]
    for video, origin in [each for each in stale if (out / each[0]).exists()][:1]:
        cause = (
            f", whose origin cannot be read now ({failures[origin]})" if origin in failures else ""
        )
        raise _would_drop(
            out, f"{len(stale)} clips that this run would drop, such as {video}{cause}"
        )
    for video, _, category in rows:
        if category != NO_CATEGORY == categories.get(out / video):
            raise _would_drop(out, f"categories that this run would drop, such as {category}")


def stale_clips(out: Path, wanted: Collection[Path]) -> list[Path]:
    ours = (path for path in (out / CLIPS).glob("*.mp4") if CLIP_NAME.fullmatch(path.name))
    return [path for path in ours if path not in wanted]


def _would_drop(out: Path, what: str) -> SetupError:
    return SetupError(f"{out} holds {what}. Choose another folder, or pass --overwrite.")
