"""The commands in a page of the manual, and tiny versions of the files that they name."""

import os
import re
import shlex
from pathlib import Path

import cv2
import numpy as np

import kinemetric
from kinemetric.suites.editing import package
from kinemetric.suites.vbench.prompts import FILES, read_briefs
from kinemetric.suites.vbench_i2v.inputs import PROMPT_FILE as I2V_PROMPTS
from kinemetric.suites.videobench.prompts import suite_prompts
from support import chronomagic, edits, vbench
from support.book import ROOT
from support.reference import need, reachable
from support.videos import carphone, panning, write_video

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("book/*.md"))]
FENCE = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SHOWN = ("bash", "text", "yaml", "json", "{bibliography}")
"""Blocks that hold no command, and a Slurm job that tests/engine/test_workers.py runs."""


def blocks(page):
    return FENCE.findall(page.read_text("utf-8"))


def commands(block):
    """Each as its words, less any comment."""
    lines = block.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def mentions(page):
    """Its commands, and the code in its running text, which may leave out arguments."""
    spans = re.findall("`(.+?)`", FENCE.sub("", page.read_text("utf-8")))
    typed = [words for kind, block in blocks(page) if kind == "sh" for words in commands(block)]
    return [words for words in (*typed, *map(str.split, spans)) if len(words) > 1]


def _clip(path, count=4, seed=0, size=48, fps=8):
    return write_video(Path(path), panning(count, seed, size, size), fps)


def _first(file, dimension):
    return next(brief for brief in read_briefs(*need(file)) if dimension in brief.dimensions)


def runs(*models, count=4):
    """Two videos of each model, and their prompts."""
    for seed, model in enumerate(models or ("baseline", "ours")):
        for number in range(2):
            _clip(f"runs/{model}/otter-{number}.mp4", count, 2 * seed + number)
    Path("prompts.csv").write_text("video,prompt\notter-0.mp4,an otter\notter-1.mp4,a wet otter\n")


def results():
    runs()
    for model in ("baseline", "ours"):
        kinemetric.score(f"runs/{model}", "vbench.temporal_flickering", out=f"results/{model}")


def ratings():
    runs()
    kinemetric.score(["runs/baseline", "runs/ours"], "vbench.temporal_flickering", out="results")
    rows = [
        f"{model},otter-{number}.mp4,r{rater},smoothness,{1 + base + number + rater},840"
        for base, model in enumerate(("baseline", "ours"))
        for number in range(2)
        for rater in range(3)
    ]
    Path("ratings.csv").write_text("\n".join(["model,video,rater,question,rating,seconds", *rows]))


def vbench_videos(folder="videos"):
    vbench.write_model(Path(folder), each=1, size=128)


def vbench_results():
    for noise, model in enumerate(("baseline", "ours")):
        vbench.write_results(Path("results", model), vbench.made_up_results(noise=noise))


def long_videos():
    _clip(f"runs/ours/{vbench.prompts('scene')[0]}-0.mp4", 8, fps=2)
    _clip("clips/a cat-0.mp4", 8, fps=2)


def i2v_videos():
    brief = _first(I2V_PROMPTS, "i2v_subject")
    _clip(f"runs/ours/{brief.prompt}-0.mp4")
    _clip("mine/a cat-0.mp4")
    for path in (Path("data/16-9", brief.entry["image_name"]), Path("images/a cat.jpg")):
        path.parent.mkdir(parents=True)
        cv2.imwrite(str(path), panning(1)[0])


def trust_videos():
    brief = _first(FILES["vbench2_trustworthy.json"], "gender_bias")
    write_video(Path(f"videos/{brief.prompt}-0.mp4"), carphone()[::20])


def time_lapses():
    for seed, model in enumerate(("baseline", "ours")):
        chronomagic.write_model(Path("runs", model), "1", chronomagic.IDS[:2], seed)


def judged_videos():
    for folder, prompts in reachable(suite_prompts).items():
        _clip(f"videos/{folder}/ours/{prompts[0]}_0.mp4")
    (scores := Path("evaluation_results/color/results_color_score_results.json")).parent.mkdir(
        parents=True
    )
    scores.write_text('{"scores": {"0": {"prompt_en": "a red bus", "ours": 3}}}')


def editing_cases():
    """Where a download would have put them."""
    name = package.REPOSITORY.partition("/")[2]
    edits.package(Path(os.environ["KINEMETRIC_CACHE"], "datasets", name), 65)


def edited_videos():
    edits.results(Path("edits/ours"), 65)
    source = panning(4)
    write_video(Path("sources/bus.mp4"), source)
    edits.write_masks(Path("masks/bus"), edits.box(4))
    for seed, method in enumerate(("theirs", "ours")):
        write_video(Path("edits", method, "bus.mp4"), edits.edited(source, seed))
    Path("cases.csv").write_text(
        "video,source,mask,prompt\nbus.mp4,sources/bus.mp4,masks/bus,a tram"
    )


def footage():
    """It brightens, or the seeded CLIP would take it for a still."""
    frames = panning(40) * np.linspace(0.3, 1, 40)[:, None, None, None]
    write_video(Path("footage/tulip.mp4"), frames.astype(np.uint8))
    Path("videos.csv").write_text("video,views\ntulip.mp4,1250000\n")
