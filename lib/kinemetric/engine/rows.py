"""What has been measured of one signal on one video."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kinemetric.engine.cache import Arrays
from kinemetric.signals.signal import Window


class Rows:
    """One row per window. Windows that show the same pictures share theirs."""

    def __init__(self, slots: dict[Window, int], values: NDArray[Any]) -> None:
        self._slots = slots
        self._values = values

    @classmethod
    def from_arrays(cls, arrays: Arrays | None) -> Self:
        if arrays is None:
            return cls({}, np.empty(0))
        windows = map(tuple, arrays["windows"].tolist())
        return cls(dict(zip(windows, arrays["slots"].tolist(), strict=True)), arrays["values"])

    def to_arrays(self) -> Arrays:
        return {
            "windows": np.array(list(self._slots), np.int32),
            "slots": np.array(list(self._slots.values()), np.int32),
            "values": self._values,
        }

    def lacking(self, windows: Iterable[Window]) -> list[Window]:
        return sorted(window for window in windows if window not in self._slots)

    def at(self, windows: Sequence[Window]) -> NDArray[Any]:
        return self._values[[self._slots[window] for window in windows]]

    def joined(self, other: "Rows") -> "Rows":
        if self is other or not (self._slots and other._slots):
            return self if self._slots else other
        moved = {window: slot + len(self._values) for window, slot in other._slots.items()}
        return Rows(self._slots | moved, np.concatenate([self._values, other._values]))
