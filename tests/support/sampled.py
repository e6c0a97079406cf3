"""What the tests of ViCLIP and UMT share: their reference cases, and ways to disturb them."""

import numpy as np
import pytest

import kinemetric
from kinemetric.book.footage import read_frames
from kinemetric.networks import checkpoint
from kinemetric.signals.clips import middle_frames
from kinemetric.signals.signal import Request, Stream
from support import reference, seeded
from support.signals import rows_of


def cases(expected):
    """Those at the official size are slow."""
    return [
        pytest.param(
            case,
            id="-".join(str(case[key]) for key in ("size", "clip", "frames") if case.get(key)),
            marks=[pytest.mark.slow] * (case["size"] == "full"),
        )
        for case in expected["cases"]
    ]


def video_of(case):
    path = reference.clip(case["clip"])
    return np.array(read_frames(path)[::20][: case["frames"]]) if case["frames"] else path


def read(signal, wanted, video):
    def request(case):
        return Request(signal, of=(Stream(frames=middle_frames(case.frames, wanted)),))

    return rows_of(request, video).numpy()


def load(monkeypatch, record, size="reduced", changed=None):
    """The seeded network, in which the tensor named `changed` is a tenth larger."""
    kinemetric.unload()
    tensors = dict(seeded.make(record, size == "full"))
    if changed:
        tensors[changed] = 1.1 * tensors[changed]
    monkeypatch.setattr(checkpoint, "read_tensors", lambda record: tensors)


def official_place(monkeypatch, folder, record):
    """Where VBench keeps the file."""
    kinemetric.unload()
    monkeypatch.setenv("VBENCH_CACHE_DIR", str(folder))
    # A seeded file cannot have the trained one's checksum.
    monkeypatch.setattr(type(record.file), "_verify", lambda self, path: None)
    (folder / record.file.vbench_folder).mkdir()
    return folder / record.file.vbench_folder / record.file.path
