"""Matching files to prompts: `<folder>/<generator>/<prompt>_<sample>.mp4`."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.inputs.folders import find_videos, list_folder, open_clip
from kinemetric.inputs.task import Task
from kinemetric.suites.videobench.dimensions import (
    DYNAMIC,
    STATIC,
    Dimension,
    named,
)
from kinemetric.suites.videobench.prompts import FOLDERS, SAMPLES, plain, suite_prompts

Files = Mapping[str, Mapping[str, Sequence[Path]]]
"""By folder, and then by generator."""
Stems = dict[str, Path]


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
        by_name = [_prompt_of(stem) for model in targets for stem in stems[model]]
        wanted = suite[folder] if mode == "standard" else [*map(plain, prompts)] or by_name
        # Dimensions that score each video alone need no other generator's.
        groups = {dimension.group for dimension in own}
        compares = STATIC in groups or (DYNAMIC in groups and mode != "custom_nonstatic")
        shelves = [_Shelf(m, folder, stems[m], mode) for m in present if compares or m in targets]
        borrowed = suite[folder] if mode == "custom_static" and STATIC in groups else None
        # A file that fits two prompts goes with the first.
        tasks: dict[tuple[str, str], Task] = {}
        for prompt in dict.fromkeys(wanted):
            for task in _of_prompt(prompt, shelves, targets, borrowed, matched.missing):
                tasks.setdefault((task.model, task.video), task)
        only = frozenset(dimension.metric for dimension in own)
        matched.tasks += [replace(task, only=only) for task in tasks.values()]
    used = {task.path for task in matched.tasks}
    seen = {
        (m, path): None for f in folders for m in targets for path in files.get(f, {}).get(m, ())
    }
    matched.unused = [(m, f"{p.parent.parent.name}/{p.name}") for m, p in seen if p not in used]
    return matched


def _prompt_of(stem: str) -> str:
    return re.sub(r"(?<=.)[-_]\d{1,2}$", "", stem)


def _stems(paths: Sequence[Path]) -> Stems:
    stems: Stems = {}
    for path in paths:
        if (first := stems.setdefault(plain(path.stem), path)) != path:
            raise SetupError(f"{first} and {path} are the same sample of one prompt")
    return stems


class _Shelf:
    """One generator's files in one folder."""

    def __init__(self, model: str, folder: str, stems: Stems, mode: str) -> None:
        self.model, self.folder, self._stems, self._mode = model, folder, stems, mode
        # A name that ends in a number stands under both of its readings.
        self._index = defaultdict(list)
        for stem, path in stems.items():
            for prompt in {stem, _prompt_of(stem)}:
                self._index[prompt].append(path)

    def videos(self, prompt: str) -> tuple[list[Path], list[str]]:
        """Those of the prompt, and the names of those that it lacks."""
        stems = self._stems
        if self._mode == "standard":
            names = [prompt] if prompt in stems else [f"{prompt}_{n}" for n in range(SAMPLES)]
            return [stems[n] for n in names if n in stems], [n for n in names if n not in stems]
        paths = self._index.get(prompt, [])
        if self._mode == "custom_static" and not paths:
            words = re.compile(rf"(?<![^\W_]){re.escape(prompt)}(?![^\W_])")
            paths = [path for stem, path in stems.items() if words.search(stem)][:1]
        return paths, [] if paths else [prompt]

    def most_alike(self, prompt: str, suite: Sequence[str]) -> list[Path]:
        held = [each for each in suite if each in self._index]
        closest = difflib.get_close_matches(prompt, held, n=1, cutoff=0)
        return self._index[closest[0]] if closest else []

    def task(self, path: Path, prompt: str, example: bool) -> Task:
        name = f"{self.folder}/{path.name}"
        return Task(self.model, name, open_clip(path), path, prompt, example=example)


def _of_prompt(
    prompt: str,
    shelves: Sequence[_Shelf],
    targets: Collection[str],
    borrowed: Sequence[str] | None,
    missing: list[tuple[str, str]],
) -> list[Task]:
    """The videos to score, and then the examples. Those may be of a `borrowed` prompt."""
    scored, examples = [], []
    for shelf in (shelf for shelf in shelves if shelf.model in targets):
        paths, absent = shelf.videos(prompt)
        scored += [shelf.task(path, prompt, example=False) for path in paths]
        missing += [(shelf.model, f"{shelf.folder}/{name}.mp4") for name in absent]
    for shelf in (shelf for shelf in shelves if scored and shelf.model not in targets):
        paths = shelf.videos(prompt)[0]
        if borrowed is None:
            examples += [shelf.task(path, prompt, example=True) for path in paths]
        elif paths := paths or shelf.most_alike(prompt, borrowed):
            # Under each scored video's name, it joins each one's group.
            example = shelf.task(paths[0], prompt, example=True)
            examples += [replace(example, video=task.video) for task in scored]
    return scored + examples
