"""The modes that score a user's own prompts, or one of the content categories."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from kinemetric.errors import SetupError
from kinemetric.inputs.collect import collect
from kinemetric.inputs.folders import absolute, list_folder
from kinemetric.inputs.task import Task
from kinemetric.suites.vbench.alignment import action_names
from kinemetric.suites.vbench.dimensions import VIDEOS_PER_PROMPT
from kinemetric.suites.vbench.layout import Selection, split_name, stem
from kinemetric.suites.vbench.prompts import Brief, action_in, category_prompts

Prompts = Sequence[str] | Mapping[str, str]


def custom(
    path: Path | None, dimensions: Sequence[str], prompts: Prompts, manifest: Path | None
) -> Selection:
    tasks = collect(path if manifest or not path else _videos(path), manifest)
    if len(models := dict.fromkeys(task.model for task in tasks)) > 1:
        raise SetupError(f"One model is scored at a time, and {manifest} has {', '.join(models)}")
    remarks = []
    if path and path.is_dir() and not manifest:
        inner = (v for each in path.iterdir() if each.is_dir() for v in list_folder(each)[0])
        remarks += [
            f"Folders within are not searched, so {v} is left out." for v in islice(inner, 1)
        ]
    if prompts:
        remarks += _give_prompts(tasks, path, [prompts] if isinstance(prompts, str) else prompts)
    for task in tasks:
        assert task.path
        task.prompt = task.prompt or split_name(stem(task.path))[0]
    return Selection([(_described(task, dimensions), [task]) for task in tasks], [], remarks)


def category(path: Path, dimensions: Sequence[str], name: str | None) -> Selection:
    """A file belongs to the prompt that its name starts with."""
    prompts = {prompt.casefold(): prompt for prompt in category_prompts(name)}
    found: dict[str, list[Task]] = {prompt: [] for prompt in prompts.values()}
    others = []
    for task in collect(_videos(path)):
        if starts := [key for key in prompts if task.video.casefold().startswith(key)]:
            task.prompt = prompts[max(starts, key=len)]
            found[task.prompt].append(task)
            _described(task, dimensions)
        else:
            others.append(task.video)
    missing = [prompt for prompt, tasks in found.items() if not tasks]
    count = sum(map(len, found.values()))
    lines = [f"Found {count:,} of {VIDEOS_PER_PROMPT * len(found):,} expected videos."]
    lines += [f"Prompts with no video: {len(missing)}, such as {missing[0]}"] if missing else []
    lines += (
        [f"Videos named after no prompt: {len(others):,}, such as {others[0]}"] if others else []
    )
    if not count:
        raise SetupError("\n".join([f"{path}:", *lines]))
    briefs = [(Brief(prompt, tuple(dimensions)), tasks) for prompt, tasks in found.items()]
    return Selection(briefs, missing, lines)


def _videos(path: Path) -> list[Path]:
    if path.is_dir() and not list_folder(path)[0]:
        raise SetupError(f"{path} holds no video files. Its folders are not searched.")
    return list_folder(path)[0] if path.is_dir() else [path]


def _described(task: Task, dimensions: Sequence[str]) -> Brief:
    assert task.path
    if "human_action" in dimensions and "action" not in task.targets:
        named = (action_in(text).strip(" .") for text in (task.prompt, stem(task.path)))
        if action := next((each for each in named if each in action_names()), ""):
            task.targets = {**task.targets, "action": action}
    task.only = frozenset(dimensions)
    return Brief(task.prompt, tuple(dimensions))


def _give_prompts(tasks: list[Task], path: Path | None, prompts: Prompts) -> list[str]:
    if not isinstance(prompts, Mapping):
        if len(prompts) != 1 or len(tasks) != 1:
            raise SetupError("A prompt is for one video. For several, map each file to its prompt.")
        prompts = {str(tasks[0].path): prompts[0]}
    folder = path if path and path.is_dir() else (path or Path()).parent
    texts = {absolute(folder / str(name).replace("\\", "/")): prompts[name] for name in prompts}
    for task in tasks:
        assert task.path
        if not isinstance(text := texts.get(task.path), str) or not text.strip():
            raise SetupError(f"No prompt was given for {task.video}. Names start at {folder}.")
        task.prompt = text.strip().encode(errors="backslashreplace").decode()
    unused = sorted(texts.keys() - {task.path for task in tasks}, key=str)
    return [
        f"Prompts with no video: {len(unused):,}, such as that of {each}" for each in unused[:1]
    ]
