"""The suite's 419 prompts, and a user's own."""

import unicodedata
from pathlib import Path

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.suites.vbench.prompts import read_json
from kinemetric.suites.videobench.dimensions import (
    DIMENSIONS,
    named,
    upstream_file,
)

SAMPLES = 3
PROMPT_FILE = upstream_file(
    "videobench/VideoBench_full.json",
    "2414ebe451651082219f258d6bed99c7b10e8bcd7b64162c11d84a4394ad68b7",
    59_596,
)
FOLDERS = list(dict.fromkeys(dimension.folder for dimension in DIMENSIONS))


def suite_prompts(path: Path | None = None) -> dict[str, list[str]]:
    """By folder."""
    path = path or PROMPT_FILE.fetch()
    prompts: dict[str, dict[str, None]] = {folder: {} for folder in FOLDERS}
    try:
        for entry in read_json(path):
            for name in entry["dimension"]:
                if not (dimension := named(name)):
                    raise SetupError(f"{path} names {name!r}, which is no dimension")
                prompts[dimension.folder][plain(entry["prompt"])] = None
    except (KeyError, TypeError, AttributeError) as error:
        raise SetupError(f"{path} must be a list of objects with prompt and dimension") from error
    return {folder: list(texts) for folder, texts in prompts.items()}


def prompt_table() -> pd.DataFrame:
    rows = [
        (f"{prompt}_{sample}.mp4", prompt, folder)
        for folder, prompts in suite_prompts().items()
        for prompt in prompts
        for sample in range(SAMPLES)
    ]
    return pd.DataFrame(rows, columns=["video", "prompt", "folder"])


def custom_prompts(path: Path) -> list[str]:
    found = read_json(path)
    prompts = list(found.values()) if isinstance(found, dict) else found
    if not (isinstance(prompts, list) and prompts and all(isinstance(p, str) for p in prompts)):
        raise SetupError(f"{path} must be a JSON object whose values are prompts, or a list")
    return prompts


def plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()
