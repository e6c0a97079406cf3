"""Every command in the README and the manual is run, or is listed here with the reason why not."""

import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import nbformat
import pytest
import typer

import kinemetric
from kinemetric import cli
from kinemetric.book.footage import example_folders
from kinemetric.book.reference import reference_page
from support import docs
from support.book import ROOT
from support.reference import reachable, unreachable

FILES = {
    "README": [partial(docs.runs, "clean", "flicker")],
    "index": [docs.runs],
    "install": [docs.editing_cases],
    "scoring": [docs.runs],
    "cluster": [docs.runs],
    "vbench": [docs.vbench_videos, docs.vbench_results],
    "vbench-long": [docs.long_videos],
    "vbench-i2v": [docs.i2v_videos],
    "vbench-trust": [docs.trust_videos],
    "editing": [docs.editing_cases, docs.edited_videos],
    "chronomagic": [docs.time_lapses],
    "videobench": [docs.judged_videos],
    "curate": [docs.footage],
    "judge": [docs.runs],
    "local-judge": [partial(docs.runs, "a", "b")],
    "compare": [docs.results],
    "correlate": [docs.ratings],
}
"""What a page's reader is taken to have."""

NOT_RUN = {
    "pip install": "It would change this environment. .ci/wheel.py installs the wheel.",
    "conda env create": "It downloads gigabytes.",
    "make ": "CI runs lint, the quick tests and reproduce. Other targets are only looked up.",
    "export OPENAI_": "The scripted judge's address and key stand in.",
    "python3 -m venv judge": "The local judge takes an environment of its own, and minutes a run.",
    "judge/bin/": "Likewise.",
    "sed -i": "Likewise.",
    ".venv/bin/pytest tests/engine/test_gpu.py": "It needs a GPU.",
    ".venv/bin/papermill": "tests/book runs that notebook with such parameters.",
}
"""By how the command starts."""

CHANGED = {
    # The official trackers need the non-commercial cotracker package.
    r"^kinemetric fetch .*editing.*": r"\g<0> --networks portable",
    r"^kinemetric score .*--metrics editing.*": r"\g<0> --networks portable",
    r"^kinemetric editing --.*": r"\g<0> --metrics psnr",
    r"^kinemetric chronomagic evaluate.*": r"\g<0> --metrics mtscore,umtscore,chscore~dis",
    # Workers would load the real networks. tests/engine runs them on seeded ones.
    r"^kinemetric score .*--workers.*": r"\g<0> --metrics vbench.temporal_flickering",
    # The authors' rubrics are in no mirror.
    r"^kinemetric (score .*videobench|videobench --videos).*": r"\g<0> --rubric portable",
    # Seeded networks find no colour and no static video, so made-up results are submitted.
    r"^(kinemetric vbench submit) evaluation_results": r"\1 results/ours",
}
"""The commands that cannot run here as they stand, and what runs in their place."""


def run_shell(block, command):
    for line in map(shlex.join, docs.commands(block)):
        if line.startswith(tuple(NOT_RUN)):
            continue
        for pattern, replacement in CHANGED.items():
            line = re.sub(pattern, replacement, line)
        program, *arguments = shlex.split(line)
        assert program == "kinemetric", f"Run `{line}` here, or say in NOT_RUN why not"
        status, printed = command(*arguments)
        if status and (missing := re.search("Cannot get .*", printed)):
            unreachable(missing[0])
        assert status == 0, f"{line}\n{printed}"


@pytest.mark.parametrize("page", [*filter(docs.blocks, docs.PAGES)], ids=lambda page: page.stem)
def test_a_pages_blocks_run_in_order(page, command, tiny, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for write in FILES.get(page.stem, []):
        write()
    names = {"METRICS": []}  # That of the file to which a metric is added.
    for language, block in docs.blocks(page):
        if language == "sh":
            run_shell(block, command)
        elif language == "python":
            exec(compile(block, page.name, "exec"), names)
        else:
            assert language in docs.SHOWN


def test_the_commands_and_targets_named_anywhere_exist_with_their_options():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    named = [words for page in docs.PAGES for words in docs.mentions(page)]
    assert {words[1] for words in named if words[0] == "make"} <= set(targets)
    program = typer.main.get_command(cli.app)
    for words in (words for words in named if words[0] == "kinemetric"):
        found, rest = program, words[1:]
        while rest and hasattr(found, "commands") and not rest[0].startswith("-"):
            found = found.commands[rest.pop(0)]
        options = {name for each in found.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in rest if word.startswith("--")} <= {*options, "--help"}, words


def test_the_reference_is_that_of_todays_records():
    book = ROOT / "book"
    assert (book / "reference.md").read_text("utf-8") == reference_page(book), "Run `make book`"


def test_the_manuals_metric_takes_one_file_in_any_suite(runs, tmp_path):
    (example,) = [b for kind, b in docs.blocks(ROOT / "book/developing.md") if kind == "python"]
    lib = shutil.copytree(Path(kinemetric.__file__).parent, tmp_path / "kinemetric")
    modules = {"vbench": "quality", "editing": "quality", "chronomagic": "coherence"}
    for suite, module in modules.items():
        with (lib / "suites" / suite / f"{module}.py").open("a") as file:
            file.write(example.replace("vbench.", f"{suite}."))
    names = [f"{suite}.largest_jump" for suite in modules]
    arguments = "score", runs[0], "--metrics", ",".join(names), "--out", "out"
    subprocess.run([sys.executable, "-m", "kinemetric", *arguments], cwd=tmp_path, check=True)
    values = kinemetric.load(tmp_path / "out").summary.set_index("metric")["value"]
    assert values[names].between(0, 1, "neither").all()


def test_the_newcomers_notebook_finds_the_flicker(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "notebooks")
    names = {}
    for cell in nbformat.read("start.ipynb", 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
            names["out"] = tmp_path
    pairs = names["comparison"].pairs.set_index("metric")
    assert pairs["model"]["vbench.temporal_flickering"] == "clean"
    assert pairs["p_adjusted"]["vbench.temporal_flickering"] < 0.05
    assert (tmp_path / "comparison/intervals.pdf").exists()


@pytest.mark.slow
def test_the_readme_shows_what_its_example_gives(tmp_path):
    (shown,) = [block for kind, block in docs.blocks(ROOT / "README.md") if kind == "text"]
    rows = re.findall(r"(\S+) ×100 ↑ +([\d.]+) \[.*?\] +([\d.]+)", shown)
    summary = reachable(kinemetric.score, example_folders(tmp_path)).summary
    assert {name for name, *_ in rows} == set(summary["metric"])
    for name, *values in rows:
        ours = 100 * summary.loc[summary["metric"] == name, "value"]
        # x264's pixels vary a little with the machine.
        assert list(ours) == pytest.approx([*map(float, values)], abs=0.5)
