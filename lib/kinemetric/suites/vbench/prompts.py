"""VBench's prompts, each with its dimensions and with what its videos are to show."""

import csv
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from kinemetric.errors import SetupError
from kinemetric.inputs.manifest import MAX_BYTES
from kinemetric.inputs.task import clean_targets
from kinemetric.remote import RemoteFile
from kinemetric.suites.vbench.dimensions import VIDEOS_PER_PROMPT

COMMIT = "45e79ec14e69a2187202c675d2dbce1a71843d53"

FILES = {
    Path(path).name: RemoteFile("github", "Vchitect/VBench", COMMIT, path, sha256, int(size))
    for path, sha256, size in csv.reader(
        Path(__file__).with_name("files.csv").read_text().splitlines()
    )
}
PROMPT_FILE = FILES["VBench_full_info.json"]
ACTION_FILE = FILES["kinetics_400_categories.txt"]
CATEGORIES = {Path(name).stem: file for name, file in FILES.items() if "per_category" in file.path}


@dataclass(frozen=True)
class Brief:
    prompt: str
    dimensions: tuple[str, ...]
    targets: Mapping[str, str] = field(default_factory=dict)
    entry: Mapping[str, Any] = field(default_factory=dict)
    """As the file of prompts has it."""
    takes: int = VIDEOS_PER_PROMPT


def read_json(path: Traversable) -> Any:
    try:
        with path.open("rb") as file:
            if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB, the limit")
        return json.loads(data)
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}") from error
    except (ValueError, RuntimeError, zlib.error) as error:
        raise SetupError(f"{path} cannot be read as JSON: {error}") from error


def read_briefs(path: Path | None = None) -> list[Brief]:
    """From a file like `VBench_full_info.json`, by default that one."""
    path = path or PROMPT_FILE.fetch()
    if not isinstance(entries := read_json(path), list):
        raise SetupError(f"{path} must be a list of prompts, as VBench_full_info.json is")
    briefs = []
    for number, entry in enumerate(entries, 1):
        try:
            prompt, named = entry["prompt_en"].strip(), entry["dimension"]
            dimensions = (named,) if isinstance(named, str) else tuple(named)
            targets = {k: v for name in dimensions for k, v in targets_of(name, entry).items()}
            briefs.append(Brief(prompt, dimensions, clean_targets(targets), entry))
        except (KeyError, TypeError, AttributeError) as error:
            cause = (
                f"lacks {error}" if isinstance(error, KeyError) else "is not laid out as VBench's"
            )
            raise SetupError(f"{path}: item {number} {cause}") from error
    return briefs


def category_prompts(category: str | None) -> list[str]:
    if (name := str(category).lower()) not in CATEGORIES:
        raise SetupError(f"The category must be one of {', '.join(CATEGORIES)}, not {category}")
    lines = CATEGORIES[name].fetch().read_text(encoding="utf-8").splitlines()
    return list(dict.fromkeys(line.strip() for line in lines))


def action_in(text: str) -> str:
    """As VBench reads it from a file's name."""
    return text.lower().split("-")[0].split("person is ")[-1].split("_")[0]


def targets_of(dimension: str, entry: Mapping[str, Any]) -> dict[str, str]:
    def given() -> Any:
        return entry["auxiliary_info"][dimension]

    match dimension:
        case "object_class" | "multiple_objects":
            return {"object": given()["object"]}
        case "color":
            bare = entry["prompt_en"].replace("a ", "").replace("an ", "")
            return {"object": bare.replace(given()["color"], ""), "color": given()["color"]}
        case "spatial_relationship":
            keys = {"object": "object_a", "object_b": "object_b", "relation": "relationship"}
            return {ours: given()[dimension][theirs] for ours, theirs in keys.items()}
        case "scene":
            return {"scene": given()["scene"]["scene"]}
        case "appearance_style":
            return {"style": given()[dimension]}
        case "human_action":
            return {"action": action_in(entry["prompt_en"])}
    return {}
