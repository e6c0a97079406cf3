"""Matching a folder's files, `<prompt>-<number>.mp4`, to the benchmark's prompts."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kinemetric.errors import SetupError
from kinemetric.inputs.folders import find_videos
from kinemetric.inputs.task import Task
from kinemetric.suites.vbench.dimensions import DIMENSIONS
from kinemetric.suites.vbench.prompts import Brief

FLICKERING = "temporal_flickering"
MISSING_SHOWN = 10


@dataclass
class Selection:
    """Until metrics are chosen, a task's `only` holds the names of dimensions."""

    briefs: list[tuple[Brief, list[Task]]] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def tasks(self) -> list[Task]:
        return list({id(task): task for _, own in self.briefs for task in own}.values())


def stem(path: Path) -> str:
    return unicodedata.normalize("NFC", path.name if path.is_dir() else path.stem)


def split_name(name: str) -> tuple[str, str]:
    """A file's stem to its prompt, and its number if it has one."""
    match = re.fullmatch(r"(.*)-(\d+)", name, re.DOTALL)
    return (match[1], match[2]) if match else (name, "")


def standard(
    folder: Path,
    briefs: Sequence[Brief],
    dimensions: Collection[str],
    filtered: bool,
    tag: str = "",
) -> Selection:
    """With `filtered`, flickering takes any number of videos, in the static filter's order."""
    clips = find_videos(folder)
    root = folder if folder.is_dir() else folder.parent
    found = _by_prompt(clips, [brief.prompt + tag for brief in briefs])
    selection = Selection()
    tasks: dict[tuple[Path, bool], Task] = {}
    expected: dict[str, bool] = {}
    for brief in briefs:
        own, name = [], brief.prompt + tag
        if not (asked := [each for each in brief.dimensions if each in dimensions]):
            continue
        for dimension in asked:
            suite = DIMENSIONS[dimension].folder if dimension in DIMENSIONS else dimension
            sifted = filtered and dimension == FLICKERING
            numbers = [str(number) for number in range(brief.takes)]
            if sifted:
                numbers = sorted(found[name]) + [n for n in numbers if n not in found[name]]
            for place, number in enumerate(numbers):
                if place < brief.takes:
                    expected[f"{name}-{number}"] = number in found[name]
                if number in found[name]:
                    path = _one(found[name][number], root, suite)
                    video = path.relative_to(root).as_posix()
                    fresh = Task(root.name, video, clips[path], path, brief.prompt)
                    own.append(task := tasks.setdefault((path, sifted), fresh))
                    task.reserve = place >= brief.takes
                    task.only |= {dimension}
                    _add_targets(task, brief)
        selection.briefs.append((brief, list({task.video: task for task in own}.values())))
    if not expected:
        raise SetupError(f"None of the prompts is for {', '.join(dimensions)}")
    selection.missing = [name for name, present in expected.items() if not present]
    placed = {path for numbered in found.values() for paths in numbered.values() for path in paths}
    others = [path for path in clips if path not in placed]
    taken = {path for path, _ in tasks}
    own_prompts = dict.fromkeys(brief.prompt + tag for brief, _ in selection.briefs)
    files = (path for name in own_prompts for paths in found[name].values() for path in paths)
    passed = [path for path in files if path not in taken]
    selection.remarks = _remarks(len(expected), selection.missing, [*others, *passed], briefs)
    for kind, paths in {
        "named after no prompt": others,
        "passed over for their number, or for another of the same name": passed,
    }.items():
        if paths:
            example = paths[0].relative_to(root)
            selection.remarks.append(f"Videos {kind}: {len(paths):,}, such as {example}")
    if not tasks:
        advice = "For your own prompts, use the mode custom_input."
        raise SetupError("\n".join([f"{folder}:", *selection.remarks[:3], advice]))
    return selection


def _by_prompt(paths: Iterable[Path], prompts: Sequence[str]) -> dict[str, dict[str, list[Path]]]:
    """Letter case matters only where it tells two prompts apart."""
    exact = {unicodedata.normalize("NFC", prompt): prompt for prompt in prompts}
    uses = Counter(name.casefold() for name in exact)
    folded = {name.casefold(): exact[name] for name in exact if uses[name.casefold()] == 1}
    found: dict[str, dict[str, list[Path]]] = defaultdict(dict)
    for path in paths:
        name, number = split_name(stem(path))
        if number and (prompt := exact.get(name) or folded.get(name.casefold())):
            found[prompt].setdefault(number, []).append(path)
    return found


def _one(paths: list[Path], root: Path, suite: str) -> Path:
    """The authors' releases have a folder for each suite of prompts."""

    def rank(path: Path) -> tuple[bool, int]:
        return suite not in path.relative_to(root).parts, len(path.parts)

    best, *rest = sorted(paths, key=rank)
    if rest and rank(rest[0]) == rank(best):
        raise SetupError(f"{best} and {rest[0]} are the same video of one prompt. Move one out.")
    return best


def _add_targets(task: Task, brief: Brief) -> None:
    merged = {**task.targets, **brief.targets}
    if clashing := [name for name in task.targets if task.targets[name] != merged[name]]:
        raise SetupError(f"The prompt {brief.prompt!r} is listed with two values of {clashing[0]}")
    task.targets = merged


def _remarks(
    expected: int, missing: list[str], others: list[Path], briefs: Sequence[Brief]
) -> list[str]:
    lines = [f"Found {expected - len(missing):,} of {expected:,} expected videos."]
    names = {stem(path): path.name for path in others}
    for name in missing[:MISSING_SHOWN]:
        nearest = "".join(
            f" (nearest: {names[n]})" for n in difflib.get_close_matches(name, names, 1)
        )
        lines.append(f"  missing: {name}{nearest}")
    if len(missing) > MISSING_SHOWN:
        lines.append(f"  and {len(missing) - MISSING_SHOWN:,} more")
    spellings = defaultdict(set)
    for brief in briefs:
        spellings[brief.prompt.casefold()].add(brief.prompt)
    for key in dict.fromkeys(split_name(name)[0].casefold() for name in missing):
        if len(spellings[key]) > 1:
            lines.append(
                f"The prompts {' and '.join(map(repr, sorted(spellings[key])))} differ only in "
                "letter case. A disk that ignores case keeps one file for both: put the videos of "
                "one in a folder within the model's."
            )
    return lines
