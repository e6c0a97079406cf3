"""For the tests of RAFT, AMT and MUSIQ: a few real frames without loss, and altered weights."""

import itertools
from dataclasses import replace

import av
import numpy as np
import torch

from kinemetric.networks import checkpoint
from support import seeded
from support.reference import clip
from support.videos import carphone, write_video


def _start(name, count, step):
    with av.open(str(clip(name))) as container:
        frames = itertools.islice(container.decode(video=0), 0, count * step, step)
        return np.stack([frame.to_ndarray(format="rgb24") for frame in frames])


EXCERPTS = {
    # The least height that RAFT takes. Both sides need an odd amount of padding.
    "wide": lambda: carphone()[:50:10, 10:131, 20:159],
    "tall": lambda: carphone()[60::20].transpose(0, 2, 1, 3),
    # Scaling 784 to 512 rounds down to 511.
    "large": lambda: carphone()[:1].repeat(6, 1).repeat(6, 2)[:, :850, 100:884],
    "cat": lambda: _start("nat_cat_portrait.mp4", 5, 8),
    "glider": lambda: _start("nat_paragliding_480p.mp4", 3, 4),
    "owl": lambda: _start("gen_owl_720p.mp4", 1, 1),
}


def excerpt(name, folder):
    return write_video(folder / f"{name}.mp4", EXCERPTS[name](), codec="png", pixels="rgba")


def change(patch, record, prefix):
    """From now on, the seeded weights whose names start with `prefix` are mirrored."""
    made = seeded.tensors(record)
    keys = [key for key in made if key.startswith(prefix)]
    assert keys
    changed = made | {key: made[key].flip(0) for key in keys if made[key].ndim}
    patch.setattr(checkpoint, "read_tensors", lambda record: changed)


def saved(patch, record, content, folder):
    """`record` without its checksum, and `content` as its file in VBench's cache."""
    patch.setenv("VBENCH_CACHE_DIR", str(folder))
    (folder / record.file.vbench_folder).mkdir(parents=True)
    torch.save(content, folder / record.file.vbench_folder / record.file.path)
    return replace(record, file=replace(record.file, sha256=""))
