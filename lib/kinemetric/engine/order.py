"""What one job lacks, and what comes back. Both may cross to another process."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import torch

from kinemetric.engine.cache import Key
from kinemetric.engine.probe import Probed
from kinemetric.engine.rows import Rows
from kinemetric.signals.signal import Request, Signal, Window
from kinemetric.video.clip import Role
from kinemetric.video.clipping import Clipping

Advance = Callable[[int], object]
"""Takes a count of frames that are done, and raises once the run has stopped."""


@dataclass(frozen=True)
class Order:
    inputs: Mapping[Role, Probed]
    requests: Mapping[Key, Request]
    windows: Mapping[Key, Sequence[Window]]

    def frames(self) -> dict[Role | Clipping, set[int]]:
        """What must be decoded of each input."""
        frames: dict[Role | Clipping, set[int]] = defaultdict(set)
        for key, request in self.requests.items():
            for stream in request.streams:
                frames[stream.source].update(stream.frames, *self.windows[key])
        return frames

    def size(self) -> int:
        """In frames. Inputs that are decoded in step count once."""
        wanted = self.frames()
        in_step = [wanted.pop(role) for role in self.inputs if role in wanted]
        return len(set().union(*in_step)) + sum(map(len, wanted.values()))


@dataclass
class Delivery:
    rows: dict[Key, Rows] = field(default_factory=dict)
    """Those that were measured for this order."""
    borrowed: dict[Key, Rows] = field(default_factory=dict)
    """Those that an earlier order had measured."""
    failures: dict[Key, str] = field(default_factory=dict)
    unreadable: dict[Role, str] = field(default_factory=dict)
    lost: str = ""
    """Why nothing at all came back."""


class Crew(Protocol):
    """Fills orders, in this process or in others."""

    device: torch.device
    precision: str
    processes: int
    lanes: int
    """How many threads should call `measure` at once. It is known after `load`."""

    @property
    def hardware(self) -> str: ...

    def load(self, signals: Sequence[Signal]) -> None:
        """Raises `SetupError` if a network cannot be had."""

    def measure(
        self, orders: Iterable[Order], known: Mapping[Key, Rows], advance: Advance
    ) -> Generator[Delivery, None, None]:
        """A delivery for each order in turn. What is `known` by then is not measured again."""
