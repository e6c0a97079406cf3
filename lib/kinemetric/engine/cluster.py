"""Having orders filled by Dask workers. Only this process reads and writes the cache."""

import abc
import logging
import pickle
import threading
from collections import Counter
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent import futures
from contextlib import ExitStack

import cloudpickle
import dask
import distributed
import torch
from distributed.utils import silence_logging_cmgr

from kinemetric import remote
from kinemetric.engine import worker
from kinemetric.engine.cache import Key
from kinemetric.engine.device import pick_precision
from kinemetric.engine.order import Advance, Delivery, Order
from kinemetric.engine.rows import Rows
from kinemetric.errors import SetupError
from kinemetric.signals.signal import Signal

log = logging.getLogger(__name__)

POLL_SECONDS = 0.2
CONNECT_SECONDS = 30
# Enough for the workers that a batch queue adds later.
LEAST_LANES = 256


class Cluster(abc.ABC):
    def __init__(self, stack: ExitStack, device: torch.device, precision: str) -> None:
        self.device, self.precision = device, pick_precision(precision, device)
        self._briefing, self._trial, self._deaths_in_a_row = b"", threading.Lock(), 0
        # Videos that are given as arrays travel with their orders.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        )

    @abc.abstractmethod
    def client(self) -> distributed.Client:
        """Raises `SetupError` if the cluster will fill no more orders."""

    def load(self, signals: Sequence[Signal]) -> None:
        """A worker loads them all on its first order, so a missing file shows at once."""
        briefing = worker.Briefing(self.device.type, self.precision, signals, remote.named_copies)
        self._briefing = cloudpickle.dumps(briefing)

    def measure(
        self, orders: Iterable[Order], known: Mapping[Key, Rows], advance: Advance
    ) -> Generator[Delivery, None, None]:
        orders = list(orders)
        try:
            deliveries = self._fill(orders, advance)
        except distributed.KilledWorker:
            # Dask blames all that a worker was doing, so the suspects go again one by one.
            with self._trial:
                deliveries = [self._fill_alone(order, advance) for order in orders]
        yield from deliveries
        advance(sum(order.size() for order in orders))

    def _fill_alone(self, order: Order, advance: Advance) -> Delivery:
        try:
            return self._fill([order], advance)[0]
        except distributed.KilledWorker:
            return Delivery(lost="every worker that was given it died")

    def _fill(self, orders: Sequence[Order], advance: Advance) -> list[Delivery]:
        if not any(order.requests for order in orders):
            return [Delivery() for _ in orders]
        # As bytes, since Dask searches tuples and dictionaries for tasks of its own.
        sent = worker.edition(), self._briefing, cloudpickle.dumps(orders)
        filled = self.client().get_executor(pure=False).submit(worker.fill, *sent)
        try:
            while not futures.wait([filled], POLL_SECONDS).done:
                advance(0)
                self.client()
            deliveries = pickle.loads(filled.result())
        except futures.CancelledError:
            advance(0)
            raise _gone() from None
        finally:
            filled.cancel()
        self._deaths_in_a_row = 0
        return deliveries


class Scheduled(Cluster):
    """A cluster that the user started, whose workers see the videos under the same paths."""

    def __init__(self, stack: ExitStack, address: str, device: str, precision: str) -> None:
        # A lost scheduler is reported below, without Dask's tracebacks.
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise SetupError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        self._client = stack.enter_context(client)
        if not client.nthreads():
            log.warning("Waiting for a worker to join %s", address)
            client.wait_for_workers(1)
        try:
            found = Counter(client.run(worker.describe, device).values())
        except ImportError as error:
            raise SetupError(f"A worker at {address} lacks Kinemetric: {error}") from error
        kind, *others = {kind for kind, _ in found}
        if others:
            raise SetupError(f"The workers have both {kind} and {others[0]}. Name the device.")
        super().__init__(stack, torch.device(kind), precision)
        self.hardware = ", ".join(f"{count} × {name}" for (_, name), count in found.items())
        self.processes = found.total()
        self.lanes = max(LEAST_LANES, 2 * sum(client.nthreads().values()))

    def client(self) -> distributed.Client:
        if self._client.status != "running":
            raise _gone()
        return self._client


def _gone() -> SetupError:
    return SetupError("The scheduler is gone. To resume, repeat the run.")
