"""The videos that the ChronoMagic chapter measures."""

import json
from functools import partial

import numpy as np

from kinemetric.book.footage import Footage, each_frame, scikit_video
from kinemetric.book.pinned import pinned
from kinemetric.inputs.edit import Edit
from kinemetric.video import faults
from kinemetric.video.clip import Pixels
from kinemetric.video.resize import pillow_resize

SIZE = (320, 240)
LENGTH, SPEED = 24, 5
UNALTERED, FROZEN, SPED_UP, CUT, SHUFFLED = "unaltered", "frozen", "sped up", "cut", "shuffled"
# Under the names that ChronoMagic-Bench's tables have for them.
GENERATORS = {
    "ModelScopeT2V": "videofusion",
    "ZeroScope": "zeroscope",
    "T2V-zero": "text2video-zero",
    "CogVideo": "cogvideo",
}


def _footage(name: str, count: int) -> Pixels:
    return np.stack([pillow_resize(f, SIZE) for f in each_frame(scikit_video(name), count)])


def altered_footage() -> dict[str, list[Pixels]]:
    """A second from each of two shots, as it is and with its time altered in four ways."""
    shots = [_footage(name, LENGTH * SPEED) for name in ("carphone_pristine", "bigbuckbunny")]
    return {
        UNALTERED: [shot[:LENGTH] for shot in shots],
        FROZEN: [faults.freeze(shot[:LENGTH], 0) for shot in shots],
        SPED_UP: [shot[::SPEED] for shot in shots],
        CUT: [faults.cut(a[:LENGTH], b[:LENGTH]) for a, b in (shots, shots[::-1])],
        SHUFFLED: [faults.shuffle(shot[:LENGTH], LENGTH) for shot in shots],
    }


def real_videos() -> list[Pixels]:
    """Stretches of camera footage: a reference that needs no download."""
    shots = [_footage("bikes", 240), _footage("carphone_pristine", 120)]
    return [piece for shot in shots for piece in np.split(shot, len(shot) // LENGTH)]


def generator_clips(folder: str) -> list[Edit]:
    (table,) = pinned("fetv_data.json")
    prompts = [json.loads(line)["prompt"] for line in table.read_bytes().splitlines()]
    paths = pinned(f"generated_video_examples/*/{folder}/*.gif")
    return [Edit(path, prompt=prompts[int(path.stem)], name=path.name) for path in paths]


def generated_clips() -> Footage:
    """FETV's example clips of four generators, on the same 18 prompts."""
    return {model: partial(generator_clips, folder) for model, folder in GENERATORS.items()}
