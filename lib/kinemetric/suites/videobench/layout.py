"""Matching files to prompts: `<folder>/<generator>/<prompt>_<sample>.mp4`."""

import difflib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.inputs.folders import find_videos, list_folder, open_clip
from kinemetric.inputs.task import Task
from kinemetric.suites.videobench.dimensions import (
    ALIGNMENT,
    DIMENSIONS,
    STATIC,
    Dimension,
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

Files = Mapping[str, Mapping[str, Sequence[Path]]]
"""By folder, and then by generator."""
Stems = dict[str, Path]


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path} is not JSON: {error}") from error


def suite_prompts(path: Path | None = None) -> dict[str, list[str]]:
    """By folder."""
    path = path or PROMPT_FILE.fetch()
    prompts: dict[str, dict[str, None]] = {folder: {} for folder in FOLDERS}
    try:
        for entry in read_json(path):
            for name in entry["dimension"]:
                if not (dimension := named(name)):
                    raise SetupError(f"{path} names {name!r}, which is no dimension")
                prompts[dimension.folder][_plain(entry["prompt"])] = None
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


def in_layout(root: Path) -> Files:
    if not root.is_dir():
        raise SetupError(f"{root} is not a folder")
    files: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for folder in sorted(root.glob("[!.]*/[!.]*/")):
        if (dimension := named(folder.parent.name)) and dimension.upstream in FOLDERS:
            files[dimension.folder][folder.name] += list_folder(folder)[0]
    return files


def in_folders(roots: Mapping[str, Path]) -> Files:
    """Each is in the layout, or one generator's own: a prompt says which folder it is of."""
    files: dict[str, dict[str, Sequence[Path]]] = {folder: {} for folder in FOLDERS}
    for model, root in roots.items():
        laid_out = in_layout(root) if root.is_dir() else {}
        own = {} if laid_out else {model: list(find_videos(root))}
        for folder in FOLDERS:
            files[folder] |= laid_out.get(folder, own)
    return files


@dataclass
class Matched:
    tasks: list[Task] = field(default_factory=list)
    missing: list[tuple[str, str]] = field(default_factory=list)
    unused: list[tuple[str, str]] = field(default_factory=list)
    """Like `missing`, each a generator and a video."""

    @property
    def coverage(self) -> pd.DataFrame:
        problems = {"missing": self.missing, "not in the set": self.unused}
        rows = [(*row, problem) for problem, rows in problems.items() for row in rows]
        return pd.DataFrame(rows, columns=["model", "video", "problem"], dtype=str)

    def remarks(self) -> list[str]:
        groups = self.coverage.groupby(["model", "problem"])["video"]
        return [f"{m}: {problem}: {len(v)}, such as {v.iloc[0]}" for (m, problem), v in groups]


def match(
    files: Files,
    dimensions: Sequence[Dimension],
    models: Collection[str] = (),
    mode: str = "standard",
    prompts: Sequence[str] = (),
    suite_file: Path | None = None,
) -> Matched:
    """Generators other than `models` are still shown to the judge where it compares."""
    folders = list(dict.fromkeys(dimension.folder for dimension in dimensions))
    present = sorted({model for folder in folders for model in files.get(folder, {})})
    if not present:
        raise SetupError(f"There is no folder {folders[0]}/<generator> among the videos")
    if unknown := [model for model in models if model not in present]:
        raise SetupError(f"There is no generator {unknown[0]}. There are: {', '.join(present)}.")
    if mode == "custom_static" and not models:
        raise SetupError("custom_static needs --models: the other generators give the examples")
    targets, matched = list(models or present), Matched()
    suite = suite_prompts(suite_file) if mode != "custom_nonstatic" else {}
    for folder in folders:
        own = [dimension for dimension in dimensions if dimension.folder == folder]
        stems = {model: _stems(files.get(folder, {}).get(model, ())) for model in present}
        by_name = dict.fromkeys(_prompt_of(stem) for model in targets for stem in stems[model])
        wanted = suite[folder] if mode == "standard" else [*map(_plain, prompts)] or by_name
        # Dimensions that score each video alone need no other generator's.
        compares = [d for d in own if d.group == STATIC or mode != "custom_nonstatic"]
        shown = present if any(d.group != ALIGNMENT for d in compares) else targets
        borrows = mode == "custom_static" and any(d.group == STATIC for d in own)
        only = frozenset(dimension.metric for dimension in own)
        index = {model: _by_prompt(stems[model]) for model in shown}
        for prompt in dict.fromkeys(wanted):
            tasks: list[Task] = []
            for model in sorted(shown, key=lambda model: model not in targets):
                paths, absent = _videos(prompt, stems[model], index[model], mode)
                if model in targets:
                    matched.missing += [(model, f"{folder}/{name}") for name in absent]
                elif borrows:
                    source = (paths or _most_alike(prompt, suite[folder], index[model]))[:1]
                    names = dict.fromkeys(task.video for task in tasks if not task.example)
                    examples = [_task(model, folder, path, prompt, only, True) for path in source]
                    tasks += [replace(task, video=name) for task in examples for name in names]
                    continue
                tasks += [
                    _task(model, folder, p, prompt, only, model not in targets) for p in paths
                ]
            matched.tasks += tasks if any(not task.example for task in tasks) else []
    used = {task.path for task in matched.tasks}
    seen = {
        (m, path): None for f in folders for m in targets for path in files.get(f, {}).get(m, ())
    }
    matched.unused = [(m, f"{p.parent.parent.name}/{p.name}") for m, p in seen if p not in used]
    return matched


def _task(
    model: str, folder: str, path: Path, prompt: str, only: frozenset[str], example: bool
) -> Task:
    name = f"{folder}/{path.name}"
    return Task(model, name, open_clip(path), path, prompt, only=only, example=example)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def _prompt_of(stem: str) -> str:
    return re.sub(r"(?<=.)[-_]\d+$", "", stem)


def _stems(paths: Sequence[Path]) -> Stems:
    stems: Stems = {}
    for path in paths:
        if (first := stems.setdefault(_plain(path.stem), path)) != path:
            raise SetupError(f"{first} and {path} are the same sample of one prompt")
    return stems


def _by_prompt(stems: Stems) -> dict[str, list[Path]]:
    """A name that ends in a number stands under both of its readings."""
    index = defaultdict(list)
    for stem, path in stems.items():
        for prompt in {stem, _prompt_of(stem)}:
            index[prompt].append(path)
    return index


def _videos(
    prompt: str, stems: Stems, index: Mapping[str, list[Path]], mode: str
) -> tuple[list[Path], list[str]]:
    """A generator's videos of the prompt, and the names of those that it lacks."""
    if mode == "standard":
        names = [prompt] if prompt in stems else [f"{prompt}_{n}" for n in range(SAMPLES)]
        return [stems[n] for n in names if n in stems], [
            f"{n}.mp4" for n in names if n not in stems
        ]
    paths = index.get(prompt, [])
    if mode == "custom_static" and not paths:
        paths = [path for stem, path in stems.items() if prompt in stem][:1]
    return paths, [] if paths else [f"{prompt}.mp4"]


def _most_alike(prompt: str, suite: Sequence[str], index: Mapping[str, list[Path]]) -> list[Path]:
    held = [each for each in suite if each in index]
    closest = difflib.get_close_matches(prompt, held, n=1, cutoff=0)
    return index[closest[0]] if closest else []
