"""Dask workers on this machine, one to a GPU, that only this run can talk to."""

import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import dask
import distributed
import torch

from kinemetric.engine.cluster import Cluster
from kinemetric.engine.device import describe_device
from kinemetric.engine.lanes import LANES
from kinemetric.engine.worker import EndsWithTheRun
from kinemetric.errors import SetupError
from kinemetric.networks.weights import fetch_all
from kinemetric.signals.signal import Signal

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
RESTARTS_PER_WORKER = 10
# Dask's status pages have no password, and its profiler would take the decoders' time.
SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


class LocalWorkers(Cluster):
    """They are commands, since `multiprocessing` would run the caller's script again in each."""

    def __init__(self, stack: ExitStack, count: int, device: torch.device, precision: str) -> None:
        super().__init__(stack, device, precision)
        self._threads = 1 if device.type == "cpu" else LANES
        self.processes, self.lanes = count, 2 * count * self._threads
        self.hardware = f"{count} workers on {describe_device(device)}"
        self._stack, self._watching = stack, threading.Lock()
        self._workers: list[subprocess.Popen[bytes]] = []

    def load(self, signals: Sequence[Signal]) -> None:
        fetch_all(each for signal in signals for each in signal.weights)
        super().load(signals)
        if signals:
            self.client()

    def client(self) -> distributed.Client:
        """Starts the workers, and any again that died."""
        with self._watching:
            if not self._workers:
                self._start()
            for number, process in enumerate(self._workers):
                if (status := process.poll()) is None:
                    continue
                self._deaths_in_a_row += 1
                if self._deaths_in_a_row > RESTARTS_PER_WORKER * self.processes:
                    said = self._log(number).read_text(errors="replace")[-1000:]
                    raise SetupError(f"The workers keep dying. Is memory short? {said}")
                log.warning("Worker %d ended with status %d, and is replaced", number, status)
                self._workers[number] = self._spawn(number)
        return self._client

    def _start(self) -> None:
        enter = self._stack.enter_context
        self._folder = Path(enter(tempfile.TemporaryDirectory(prefix="kinemetric-")))
        # Without a key, any user of the machine could have the workers run code.
        security = distributed.Security.temporary()
        (self._folder / "key").write_text(security.tls_worker_key)
        (self._folder / "certificate").write_text(security.tls_worker_cert)
        enter(dask.config.set(SETTINGS))
        cluster = distributed.LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            security=security,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        self._address = enter(cluster).scheduler_address
        self._stack.callback(self._stop)
        self._client = enter(distributed.Client(cluster, set_as_default=False))
        self._client.register_plugin(EndsWithTheRun())
        for number in range(self.processes):
            self._workers.append(self._spawn(number))

    def _spawn(self, number: int) -> subprocess.Popen[bytes]:
        flags = {
            "host": LOOPBACK,
            "dashboard-address": f"{LOOPBACK}:0",
            "nthreads": self._threads,
            "memory-limit": 0,
            "death-timeout": 60,
            "local-directory": self._folder,
            "tls-ca-file": self._folder / "certificate",
            "tls-cert": self._folder / "certificate",
            "tls-key": self._folder / "key",
        }
        command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", self._address]
        command += ["--no-nanny", "--no-dashboard", *(f"--{k}={v}" for k, v in flags.items())]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // self.processes)),
            "DASK_INTERNAL_INHERIT_CONFIG": dask.config.serialize(dask.config.config),
        }
        if self.device.type == "cuda":
            environment["CUDA_VISIBLE_DEVICES"] = gpu_of(number, self.device)
        with self._log(number).open("wb") as file:
            # In a session of its own, Ctrl-C does not reach it before this process has stopped.
            return subprocess.Popen(
                command, env=environment, stdout=file, stderr=file, start_new_session=True
            )

    def _log(self, number: int) -> Path:
        return self._folder / f"{number}.log"

    def _stop(self) -> None:
        for process in self._workers:
            process.kill()
        for process in self._workers:
            process.wait()


def gpu_of(worker: int, device: torch.device) -> str:
    """In the words of `CUDA_VISIBLE_DEVICES`, which a batch system may have set already."""
    index = worker % torch.cuda.device_count() if device.index is None else device.index
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[index].strip() if visible else str(index)
