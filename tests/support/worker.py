"""Preloaded by Dask workers: seeded networks, a diary, and videos whose names do harm."""

import os
import signal
import time
from pathlib import Path

import pytest

from kinemetric.networks import checkpoint
from kinemetric.video.file import VideoFile
from support import tiny


def dask_setup(worker):
    diary, decode = Path(os.environ["WORKER_DIARY"]), VideoFile.with_scalers

    def note(what, name=""):
        with diary.open("a") as file:
            file.write(f"{what} {os.getpid()} {name}\n")

    def loading(record):
        if record.name.startswith("dino"):
            note("loaded", record.name)
        return tiny.tensors(record)

    def decoding(self, *arguments):
        note("decoded", name := self.path.stem)
        if name == "kills-always" or (name == "kills-once" and "killed" not in diary.read_text()):
            note("killed")
            os.kill(os.getpid(), signal.SIGKILL)
        for frame in decode(self, *arguments):
            time.sleep(name == "slow")
            yield frame

    tiny.install(patch := pytest.MonkeyPatch())
    patch.setattr(checkpoint, "read_tensors", loading)
    patch.setattr(VideoFile, "with_scalers", decoding)
    note("started")
