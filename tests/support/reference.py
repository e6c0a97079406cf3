"""Numbers that the upstream tools gave, and the clips that they were given."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from kinemetric.errors import UnavailableError
from kinemetric.remote import RemoteFile

FOLDER = Path(__file__).parents[1] / "reference"
CLIPS = json.loads((FOLDER / "clips.json").read_text())

_CHRONOMAGIC = ("PKU-YuanGroup/ChronoMagic-Bench", "e6b75ffc53c20dfea9c1704024d5167845534b63")
_COTRACKER = ("facebookresearch/co-tracker", "82e02e8029753ad4ef13cf06be7f4fc5facdda4d")
_DOVER = ("VQAssessment/DOVER", "f1ddc96215bc7fbcf8f315c65d47905f339c3419")
_SOURCES = {
    "gen_statue_512.mp4": (_CHRONOMAGIC, "toy_video/test_open/1/animal_04.mp4", 138_490),
    "nat_apple_720p.mp4": (_COTRACKER, "gradio_demo/videos/apple.mp4", 1_219_872),
    "gen_owl_720p.mp4": (_CHRONOMAGIC, "toy_video/test_open/1/3d_printing_08.mp4", 575_543),
    "gen_gears_720p.mp4": (_CHRONOMAGIC, "toy_video/test_open/2/animal_04.mp4", 550_101),
    "nat_cat_portrait.mp4": (_COTRACKER, "gradio_demo/videos/cat.mp4", 253_409),
    "nat_paragliding_480p.mp4": (_COTRACKER, "gradio_demo/videos/paragliding.mp4", 437_963),
    "nat_dark_144p.mp4": (_DOVER, "demo/FEQ-gdkTN4Q_000008_000018.mp4", 105_562),
}
NAMES = list(_SOURCES)
"""The shortest two come first."""


def expected(name, suite="vde"):
    return json.loads((FOLDER / suite / f"{name}_expected.json").read_text())


def arrays(name, suite="vde"):
    with np.load(FOLDER / suite / name) as archive:
        return dict(archive)


def unreachable(what):
    (pytest.fail if os.environ.get("STRICT") == "1" else pytest.skip)(f"needs {what}")


def need(*files):
    return [reachable(file.fetch) for file in files]


def reachable(read, *arguments):
    try:
        return read(*arguments)
    except UnavailableError as error:
        unreachable(error.needs)


def beside_mirror(name):
    mirror = os.environ.get("KINEMETRIC_MIRROR")
    path = Path(mirror).resolve().parent / name if mirror else None
    return path if path and path.exists() else None


def clip(name):
    """A reference clip: from a `clips` folder beside the mirror, or else from its repository."""
    if path := beside_mirror(f"clips/{name}"):
        return path
    repository, path, size = _SOURCES[name]
    return need(RemoteFile("github", *repository, path, CLIPS["clips"][name]["file_sha256"], size))[
        0
    ]
