"""Running the notebooks under a profile, and building the site from them."""

import contextlib
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import papermill
import yaml

from kinemetric.book.layout import PROBLEM, repository, results_folder
from kinemetric.book.parameters import check_names
from kinemetric.book.ready_kernels import Kernel, ready_kernels
from kinemetric.book.reference import reference_page
from kinemetric.errors import SetupError

# A kernel imports torch before it answers, which takes minutes on a cluster's shared disk.
KERNEL_START_SECONDS = 600


def notebooks() -> dict[str, Path]:
    """The book's chapters, which the newcomer's walk is not among."""
    paths = sorted(repository().glob("notebooks/*.ipynb"))
    return {path.stem: path for path in paths if path.stem != "start"}


def read_profile(profile: str) -> dict[str, dict[str, Any]]:
    """Each chapter's parameters: the profile's shared ones, then its section for that chapter."""
    known = {path.stem: path for path in sorted(repository().glob("profiles/*.yaml"))}
    if not Path(profile).is_file():
        check_names([profile], known, "profile")
    path = known.get(profile, Path(profile))
    if path.stem in known and not path.samefile(known[path.stem]):
        raise SetupError(f"Rename {path}: its results would replace the {path.stem} profile's")
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise SetupError(f"{path} is not YAML: {error}") from error
    chapters = notebooks()
    if not isinstance(settings, dict) or any(
        not isinstance(settings.get(name) or {}, dict) for name in chapters
    ):
        raise SetupError(f"{path} must map parameters, and chapters, to their values")
    shared = {key: value for key, value in settings.items() if key not in chapters}
    taken = {name: papermill.inspect_notebook(notebook) for name, notebook in chapters.items()}
    check_names(shared, {key for keys in taken.values() for key in keys}, "parameter")
    shared = {"figures": f"figures/{path.stem}"} | shared
    parameters = {}
    for name in chapters:
        given = {"out": results_folder(path.stem, name).as_posix()} | shared
        parameters[name] = {
            **{key: value for key, value in given.items() if key in taken[name]},
            **(settings.get(name) or {}),
        }
        check_names(parameters[name], taken[name], f"parameter of {name}")
    return parameters


def run_chapters(profile: str, scored: Sequence[str], videos: Sequence[str]) -> list[str]:
    """Score the chapters named, draw the others from stored results, and list problems."""
    check_names(scored, notebooks(), "chapter")
    chapters = read_profile(profile)
    for name, parameters in chapters.items():
        taken = papermill.inspect_notebook(notebooks()[name])
        if name not in scored:
            stored = {"measure": "nothing", "videos": None, "device": "cpu"}
            parameters |= {key: value for key, value in stored.items() if key in taken}
        elif videos and "videos" in taken:
            parameters["videos"] = _joined(parameters.get("videos"), videos)
    problems = []
    with contextlib.closing(ready_kernels(len(chapters), repository())) as kernels:
        for (name, parameters), kernel in zip(chapters.items(), kernels, strict=True):
            print(f"Chapter {name}", file=sys.stderr)
            problems += _execute(name, parameters, kernel)
    return problems


def build_site() -> Path:
    book = repository() / "book"
    (book / "reference.md").write_text(reference_page(book), "utf-8")
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    flags = ["build", "--all", "-W", "-n", "--keep-going", "-q"]
    done = subprocess.run([*command, *flags, book], stdout=subprocess.DEVNULL, check=False)
    if done.returncode:
        raise SetupError("The book did not build; the messages above say why")
    return book / "_build" / "html" / "index.html"


def _joined(given: Any, videos: Sequence[str]) -> Any:
    if isinstance(given, dict):
        raise SetupError("The profile names its videos' models, so add the folders there")
    return [*([given] if isinstance(given, str) else given or []), *videos]


def _execute(name: str, parameters: dict[str, Any], kernel: Kernel) -> list[str]:
    executed = repository() / "book" / "generated" / f"{name}.ipynb"
    executed.parent.mkdir(exist_ok=True)
    try:
        notebook = papermill.execute_notebook(
            notebooks()[name],
            executed,
            parameters,
            kernel_name="python3",
            cwd=repository(),
            progress_bar=False,
            stderr_file=sys.stderr,
            km=kernel,
            start_timeout=KERNEL_START_SECONDS,
        )
    except papermill.PapermillExecutionError as error:
        raise SetupError(f"{name}: {error.evalue} ({error.ename}; see {executed})") from error
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    notices = [output.get("metadata", {}).get(PROBLEM) for output in outputs]
    return [notice for notice in notices if notice]
