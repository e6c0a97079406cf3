"""Full-sized networks of seeded weights, read from files as trained ones are.

`python -m seeded_weights ARGS` runs the `kinemetric` command on those of the process above it.
"""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest
import safetensors.torch

from kinemetric.networks import checkpoint, weights
from support import seeded, tiny, words

ON_THE_HUB = (
    weights.DINO_B16,
    weights.DINO_S16,
    weights.CLIP_B32,
    weights.CLIP_L14,
    weights.LAION_AESTHETIC,
    weights.LAION_AESTHETIC_B32,
    weights.DETR,
)
FOLDER, EVERYWHERE = "KINEMETRIC_SEEDED_FOLDER", "KINEMETRIC_SEEDED_EVERYWHERE"


def kind(records):
    if not records:
        return "none"
    if not os.environ[EVERYWHERE] and records[0] in ON_THE_HUB:
        return "trained"
    return "reduced" if records[0].name in ("detr_r50", "nudenet_320") else "seeded"


def use(everywhere, made_up_words=True):
    """If `everywhere`, nothing is downloaded. Else the hub's networks keep their weights."""
    os.environ[EVERYWHERE] = "yes" * everywhere
    if FOLDER not in os.environ:
        os.environ[FOLDER] = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, os.environ[FOLDER])
    trained, read, patch = (
        () if everywhere else ON_THE_HUB,
        checkpoint.read_tensors,
        pytest.MonkeyPatch(),
    )

    def tensors(record):
        if record in trained:
            return read(record)
        if not (path := Path(os.environ[FOLDER], record.name)).exists():
            made = tiny.tensors(record, full=True)
            safetensors.torch.save_file({k: v.contiguous().clone() for k, v in made.items()}, path)
            seeded.kept.cache_clear()
        return safetensors.torch.load_file(path)

    tiny.install(patch, real=trained, full=True)
    patch.setattr(checkpoint, "read_tensors", tensors)
    if everywhere and made_up_words:
        words.install(patch, Path(os.environ[FOLDER]))


if __name__ == "__main__":
    from kinemetric.cli import main

    use(bool(os.environ[EVERYWHERE]))
    main()
