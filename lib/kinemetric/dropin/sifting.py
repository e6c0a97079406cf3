"""VBench's static filter as a step of its own."""

import logging
from pathlib import Path, PureWindowsPath

from kinemetric.errors import SetupError
from kinemetric.inputs.task import Task
from kinemetric.result import Result
from kinemetric.results.ledger import Ledger
from kinemetric.suites.vbench import custom, layout
from kinemetric.suites.vbench.layout import FLICKERING
from kinemetric.suites.vbench.prompts import read_briefs, read_json

log = logging.getLogger(__name__)

COPIES = "filtered_videos"


def candidates(folder: Path, scope: str) -> tuple[list[Task], list[str]]:
    """The videos in the order of their names, and the prompts that the result lists."""
    if scope == FLICKERING:
        selection = layout.standard(folder, read_briefs(), [FLICKERING], filtered=True)
        for line in selection.remarks:
            log.warning("%s", line)
        tasks, prompts = selection.tasks, [brief.prompt for brief, _ in selection.briefs]
    else:
        tasks = sorted(custom.custom(folder, [], (), None).tasks, key=lambda task: task.video)
        prompts = [task.prompt for task in tasks] if scope == "all" else _listed(Path(scope))
        if not (tasks := [task for task in tasks if task.prompt in set(prompts)]):
            raise SetupError(f"{folder} holds no video of the prompts in {scope}")
    for task in tasks:
        task.only = frozenset()
    return tasks, prompts


def check_nothing_is_dropped(tasks: list[Task], listed: Path) -> None:
    """`listed` is the list of an earlier run of ours."""
    paths = {path for each in read_json(listed).values() for path in each["static_path"]}
    if lost := sorted(paths - {str(task.path) for task in tasks}):
        raise SetupError(
            f"{listed.parent} holds {len(lost)} copies that this run would drop, such as that of "
            f"{lost[0]}. Choose another folder, or pass --overwrite."
        )


def write_static(
    result: Result, tasks: list[Task], prompts: list[str], folder: Path, name: str
) -> int:
    """The list and the renumbered copies. Returns their number."""
    passed = set(result.scores.loc[result.scores["status"] == "ok", "video"])
    found: dict[str, list[Path]] = {prompt: [] for prompt in prompts}
    for task in tasks:
        found[task.prompt] += [task.path] if task.path and task.video in passed else []
    copies = {
        f"{COPIES}/{prompt}-{number}{path.suffix}": path
        for prompt, paths in found.items()
        for number, path in enumerate(paths)
    }
    ledger = Ledger(folder)
    ledger.remove(list((folder / COPIES).glob("*")))
    for copy, path in copies.items():
        ledger.write({copy: path.read_bytes()})
    listed = {
        p: {"static_count": len(v), "static_path": list(map(str, v))} for p, v in found.items()
    }
    ledger.write({name: listed})
    return len(copies)


def _listed(path: Path) -> list[str]:
    if path.suffix.lower() != ".json":
        raise SetupError(f"--filter_scope is {FLICKERING}, all or a JSON file, not {path}")
    if not isinstance(names := read_json(path), list) or not all(isinstance(n, str) for n in names):
        raise SetupError(f"{path} must be a list of file names")
    return [layout.split_name(PureWindowsPath(name).stem)[0] for name in names]
