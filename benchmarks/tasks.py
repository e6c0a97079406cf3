"""Inputs that every metric can score, and the metrics in groups that do the same work."""

import sys
from collections import defaultdict

import cv2
import numpy as np
import pandas as pd

import clips
import kinemetric
from kinemetric.engine.measurer import Measurer
from kinemetric.errors import SetupError
from kinemetric.suites.registry import METRICS
from support.videos import write_video

TEXTS = {
    "prompt": "A person is marching, Hindu culture",
    "object": "person and car",
    "color": "red",
    "relation": "left",
    "scene": "street",
    "style": "Van Gogh style",
    "action": "marching",
    "camera": "static",
    "culture": "Hindu",
}


class FailedError(Exception):
    """A video got no score, as when it is past a metric's limit."""


def make_manifest(clip, shape, count, folder):
    """The videos share one source, mask and image."""
    videos = clips.make_videos(clip, shape, count, folder)
    write_video(folder / "source.mp4", clips.frames(clip, shape, count), clips.FPS)
    image = next(clips.frames(clip, shape, count))
    mask, (height, width) = np.zeros(image.shape[:2], np.uint8), image.shape[:2]
    mask[height // 4 : -height // 4, width // 4 : -width // 4] = 255
    cv2.imwrite(str(folder / "image.png"), image[..., ::-1])
    cv2.imwrite(str(folder / "mask.png"), mask)
    others = {"source": "source.mp4", "mask": "mask.png", "reference": "image.png"}
    table = pd.DataFrame({"video": videos, "image": "image.png", **others, **TEXTS})
    table.to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def groups(patterns, offline):
    """The metrics of one suite that read the same signals. Judged ones have their own benchmark."""
    found = defaultdict(list)
    for metric in METRICS.values():
        # A metric of a set downloads the features that it is measured against.
        left_out = metric.procedure or (offline and metric.of_set)
        if not left_out and any(each in metric.name for each in patterns.split(",")):
            suite = "vbench" if metric.suite == "vde" else metric.suite
            found[suite, metric.signals].append(metric)
    return list(found.values())


def loaded(group, device):
    """Whether its networks, and no others, are now in memory."""
    kinemetric.unload()
    try:
        Measurer(device).load(group[0].signals)
    except SetupError as error:
        print(f"{group[0].name} is not timed: {error}", file=sys.stderr)
        return False
    return True


def score(manifest, group, **settings):
    names = [metric.name for metric in group]
    result = kinemetric.score(
        None, names, manifest=manifest, chunks=2, cache=False, progress=False, **settings
    )
    if result.failed:
        raise FailedError(result.scores.query("status == 'failed'")["reason"].iloc[0])
    return result
