"""What runs in a Dask worker."""

import contextlib
import functools
import os
import pickle
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import distributed

from kinemetric.engine.cache import Key
from kinemetric.engine.device import describe_device, pick_device
from kinemetric.engine.measurer import Measurer
from kinemetric.engine.order import Delivery
from kinemetric.engine.probe import DECODING
from kinemetric.engine.rows import Rows
from kinemetric.errors import SetupError
from kinemetric.remote import RemoteFile
from kinemetric.signals.signal import Signal
from kinemetric.storage import lib_digest

_loading = threading.Lock()


@dataclass(frozen=True)
class Briefing:
    """What all of a run's orders have in common."""

    device: str
    precision: str
    signals: Sequence[Signal]
    copies: Mapping[RemoteFile, Path]
    """Checkpoints whose place the command named."""


def edition() -> object:
    """A worker with other code or another decoder would put other values in the cache."""
    return lib_digest(), DECODING


def describe(device: str) -> tuple[str, str]:
    chosen = pick_device(device)
    return chosen.type, describe_device(chosen)


def fill(sender: object, briefing: bytes, orders: bytes) -> bytes:
    if sender != edition():
        raise SetupError("A worker has another Kinemetric or FFmpeg. Install the same everywhere.")
    with _loading:
        measurer, lanes = _briefed(briefing)
    known: dict[Key, Rows] = {}
    deliveries: list[Delivery] = []
    with lanes:
        for delivery in measurer.measure(pickle.loads(orders), known, lambda frames: None):
            deliveries.append(delivery)
            for key, rows in delivery.rows.items():
                known[key] = known[key].joined(rows) if key in known else rows
    return pickle.dumps(deliveries)


class EndsWithTheRun(distributed.WorkerPlugin):
    """A worker whose run was killed would finish its video first, and hold its GPU meanwhile."""

    def teardown(self, worker: distributed.Worker) -> None:
        os._exit(0)


@functools.lru_cache(4)
def _briefed(pickled: bytes) -> tuple[Measurer, threading.Semaphore]:
    briefing: Briefing = pickle.loads(pickled)
    measurer = Measurer(pick_device(briefing.device), briefing.precision)
    with contextlib.ExitStack() as stack:
        for file, copy in briefing.copies.items():
            stack.enter_context(file.read_from(copy))
        measurer.load(briefing.signals)
    return measurer, threading.Semaphore(measurer.lanes)
