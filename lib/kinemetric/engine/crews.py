"""Choosing who measures: this process, workers on this machine, or a cluster's."""

import contextlib
from collections.abc import Iterator
from importlib.util import find_spec

import torch

from kinemetric.engine.device import pick_device
from kinemetric.engine.measurer import Measurer
from kinemetric.engine.order import Crew
from kinemetric.errors import SetupError

MAX_WORKERS = 256


@contextlib.contextmanager
def hired(
    device: str | torch.device, precision: str, workers: int, scheduler: str | None
) -> Iterator[Crew]:
    """`workers` is 0 for one on each GPU."""
    if not isinstance(workers, int) or not 0 <= workers <= MAX_WORKERS:
        raise SetupError(f"workers must be from 0 to {MAX_WORKERS}, not {workers!r}")
    if scheduler and workers > 1:
        raise SetupError("Give workers or a scheduler, not both: a cluster has its own workers.")
    if not scheduler:
        device = pick_device(device)
        workers = workers or (torch.cuda.device_count() if device == torch.device("cuda") else 1)
        if workers == 1:
            yield Measurer(device, precision)
            return
    if not (find_spec("distributed") and find_spec("cryptography")):
        raise SetupError('Several workers need Dask. From the clone: pip install ".[cluster]"')
    from kinemetric.engine.cluster import Scheduled
    from kinemetric.engine.local_workers import LocalWorkers

    with contextlib.ExitStack() as stack:
        if scheduler:
            yield Scheduled(stack, scheduler, str(device), precision)
        else:
            yield LocalWorkers(stack, workers, torch.device(device), precision)
