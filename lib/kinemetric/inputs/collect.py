"""Turning the arguments of `score` into tasks."""

import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from kinemetric.errors import SetupError
from kinemetric.inputs.edit import Edit, Opener
from kinemetric.inputs.folders import absolute, find_videos, model_names, open_clip
from kinemetric.inputs.manifest import Entry, read_manifest
from kinemetric.inputs.task import Task, clean_targets
from kinemetric.video.array import Array, are_frames, stack_frames
from kinemetric.video.clip import Clip

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Source = PathLike | Array | Edit
Sources = Source | Sequence[Source]
Videos = Sources | Mapping[str, Sources]

ARRAY_MODEL = "arrays"


def collect(videos: Videos | None, manifest: PathLike | None = None) -> list[Task]:
    entries = [] if manifest is None else read_manifest(absolute(manifest))
    opener = Opener()
    if videos is None:
        tasks = _listed(entries, opener)
    elif isinstance(videos, Mapping):
        tasks = [t for model, each in videos.items() for t in _found(each, opener, str(model))]
    else:
        tasks = _found(videos, opener)
    if videos is not None and entries:
        tasks = _described(tasks, entries, opener, rename=not isinstance(videos, Mapping))
    if not tasks:
        raise SetupError("There are no videos to score. Name a video, a folder or a manifest.")
    return _distinct(tasks)


def _flatten(sources: Sources) -> Iterator[Source]:
    if isinstance(sources, np.ndarray | torch.Tensor):
        yield from sources if sources.ndim == 5 else [sources]
    elif isinstance(sources, str | os.PathLike | Edit):
        yield sources
    elif isinstance(sources, list | tuple) and are_frames(sources):
        yield stack_frames(sources)
    elif hasattr(sources, "__iter__") and not isinstance(sources, bytes):
        for source in sources:
            yield from _flatten(source)
    else:
        raise SetupError(f"A video is a path, an array or a tensor, not {type(sources).__name__}")


def _found(sources: Sources, opener: Opener, model: str = "") -> list[Task]:
    located: list[tuple[Path, Path, Clip]] = []
    edits: list[Edit] = []
    for source in _flatten(sources):
        if isinstance(source, np.ndarray | torch.Tensor | Edit):
            edits.append(source if isinstance(source, Edit) else Edit(source))
        else:
            root = absolute(source)
            for path, clip in find_videos(root).items():
                located.append((root.parent if path == root else root, path, clip))
    if model and not (located or edits):
        raise SetupError(f"The model {model} has no videos")
    names = model_names(folder for folder, _, _ in located)
    tasks = []
    for folder, path, clip in located:
        video = path.relative_to(folder).as_posix()
        if model and len(names) > 1:
            video = f"{names[folder]}/{video}"
        tasks.append(Task(model or names[folder], video, clip, path))
    return tasks + _of_edits(edits, opener, model)


def _of_edits(edits: list[Edit], opener: Opener, model: str) -> list[Task]:
    videos = [opener.open("video", edit.video) for edit in edits]
    names = model_names(video.path.parent for video in videos if video.path)
    tasks = []
    for number, (edit, video) in enumerate(zip(edits, videos, strict=True)):
        folder = names[video.path.parent] if video.path else ARRAY_MODEL
        name = video.path.name if video.path else str(number)
        if model and video.path and len(names) > 1:
            name = f"{folder}/{name}"
        others = opener.others(vars(edit))
        task = Task(model or folder, edit.name or name, video.clip, video.path, edit.prompt, others)
        tasks.append(replace(task, targets=clean_targets(edit.targets)))
    return tasks


def _listed(entries: list[Entry], opener: Opener) -> list[Task]:
    """A manifest alone. A row without a model takes the name of its video's folder."""
    names = model_names(entry.path.parent for entry in entries if not entry.model)
    models = [entry.model or names[entry.path.parent] for entry in entries]
    folders = defaultdict(set)
    for model, entry in zip(models, entries, strict=True):
        folders[model].add(entry.path.parent)
    roots = {model: os.path.commonpath(list(paths)) for model, paths in folders.items()}
    return [
        Task(
            model,
            Path(os.path.relpath(e.path, roots[model])).as_posix(),
            open_clip(e.path),
            e.path,
            e.prompt,
            opener.others(dict(e.others)),
            targets=dict(e.targets),
        )
        for model, e in zip(models, entries, strict=True)
    ]


def _described(tasks: list[Task], entries: list[Entry], opener: Opener, rename: bool) -> list[Task]:
    """Give each video the row with its path or, failing that, with its name in the folder."""
    index: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in dict.fromkeys(entries):
        index[_key(entry.path)].append(entry)
        index[_key(entry.model, Path(entry.video).as_posix())].append(entry)
    described, unlisted = [], []
    used: dict[str, set[Entry]] = defaultdict(set)
    # The models that are described by name, each with the folder that those names start from.
    roots: dict[str, Path] = {}
    for task in tasks:
        keys = [_key(task.path), _key(task.model, task.video), _key("", task.video)]
        matches = next((index[key] for key in keys if key in index), [])
        if len(matches) > 1:
            raise SetupError(f"The manifest has {len(matches)} different rows for {task.video}")
        if matches:
            model = (rename and matches[0].model) or task.model
            others = task.others | opener.others(dict(matches[0].others))
            task = replace(task, model=model, prompt=matches[0].prompt, others=others)
            task.targets = {**task.targets, **dict(matches[0].targets)}
            used[model].add(matches[0])
            if task.path and keys[0] not in index:
                roots[model] = task.path.parents[task.video.count("/")]
        else:
            unlisted.append(task.video)
        described.append(task)
    if unlisted:
        log.warning("%d videos are not in the manifest, such as %s", len(unlisted), unlisted[0])
    if unused := [e.video for e in entries if not any(e in own for own in used.values())]:
        log.warning("%d manifest rows match no video given, such as %s", len(unused), unused[0])
    for model, root in roots.items():
        lacking = [e for e in entries if e.model in ("", model) and e not in used[model]]
        described += _absent(model, root, lacking, opener, set(unused))
    return described


def _absent(
    model: str, root: Path, rows: list[Entry], opener: Opener, told: set[str]
) -> list[Task]:
    """An edit that a method lacks is a case that fails, or its mean would cover easier cases."""
    rows = [row for row in dict.fromkeys(rows) if not os.path.lexists(absolute(root / row.video))]
    edits = dict.fromkeys(row for row in rows if any(os.path.lexists(p) for _, p in row.others))
    if others := [row.video for row in rows if row not in edits and row.video not in told]:
        log.warning(
            "%s lacks %d of the manifest's videos, such as %s", model, len(others), others[0]
        )
    paths = {row: absolute(root / row.video) for row in edits}
    return [
        Task(model, row.video, open_clip(path), path, row.prompt, opener.others(dict(row.others)))
        for row, path in paths.items()
    ]


def _key(*parts: object) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", str(part)) for part in parts)


def _distinct(tasks: list[Task]) -> list[Task]:
    """A video named twice counts once, and two videos never share a row."""
    rows: dict[tuple[str, str], Task] = {}
    for task in tasks:
        first = rows.setdefault((task.model, task.video), task)
        same_video = first.path == task.path and (task.path or first.clip is task.clip)
        if not same_video or (first.texts, first.others) != (task.texts, task.others):
            raise SetupError(
                f"{task.video} of model {task.model} is listed twice, with another file or prompt"
            )
    return list(rows.values())
