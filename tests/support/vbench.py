"""Folders named after VBench's prompts, and result files with made-up scores."""

import json

import numpy as np

from kinemetric.networks import weights
from kinemetric.suites.registry import METRICS
from kinemetric.suites.vbench.dimensions import DIMENSIONS
from kinemetric.suites.vbench.prompts import read_briefs
from support.reference import reachable
from support.videos import panning, write_video

# The quality dimensions and their VDEs, less those whose networks have no tiny form.
LIGHT = [
    name
    for name, metric in METRICS.items()
    if metric.suite in ("vbench", "vde")
    and not metric.needs
    and {weights.RAFT, weights.AMT}.isdisjoint(metric.weights)
]


def prompts(dimension):
    return [brief.prompt for brief in reachable(read_briefs) if dimension in brief.dimensions]


def write_model(folder, each=2, seed=0, takes=(0,), size=48):
    """The first prompts of every suite. Those for flickering hold still."""
    for name in dict.fromkeys(column.folder for column in DIMENSIONS.values()):
        for number, prompt in enumerate(prompts(name)[:each]):
            frames = panning(9, seed + number, size, size, 0 if "flicker" in name else 3)
            for take in takes:
                write_video(folder / f"{prompt}-{take}.mp4", frames)
    return folder


def made_up_results(seed=0, shift=0.0, noise=0):
    """A whole run. Prompts differ in how hard they are, alike for every `noise`."""
    hardness, luck = np.random.default_rng(seed), np.random.default_rng([seed, noise])
    results = {}
    for name, column in DIMENSIONS.items():
        own = prompts(name)
        shares = np.repeat(hardness.uniform(0.2, 0.8, len(own)), 5)
        shares += shift + luck.normal(0, 0.02, len(shares))
        values = column.low + shares * (column.high - column.low)
        paths = [f"videos/{prompt}-{take}.mp4" for prompt in own for take in range(5)]
        scale = 100 if name == "imaging_quality" else 1
        records = [
            {"video_path": path, "video_results": scale * value}
            for path, value in zip(paths, values, strict=True)
        ]
        results[name] = [values.mean(), records]
    return results


def write_results(folder, results):
    """A file for each dimension, as VBench's own script leaves them."""
    folder.mkdir(parents=True)
    for name, stored in results.items():
        (folder / f"{name}_eval_results.json").write_text(json.dumps({name: stored}))
    return folder
