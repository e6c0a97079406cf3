"""What a detector found in a frame, and the form in which a signal's row holds it."""

import json
from collections.abc import Iterable
from typing import NamedTuple


class Detection(NamedTuple):
    name: str
    box: tuple[int, int, int, int]
    """Left, top, right and bottom, in the pixels that the detector saw."""
    score: float
    caption: str = ""


def to_row(found: Iterable[Detection]) -> bytes:
    """In the detector's own order."""
    return json.dumps(list(found)).encode()


def from_row(row: bytes) -> list[Detection]:
    return [Detection(name, tuple(box), *rest) for name, box, *rest in json.loads(row)]
