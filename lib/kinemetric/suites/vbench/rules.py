"""What one frame scores, given the boxes or the caption that a network gave for it."""

import itertools
import re
from collections.abc import Sequence

from kinemetric.signals.detections import Detection

Found = Sequence[Detection]

COLOURS = "white red pink blue silver purple orange green gray yellow black grey"
# The sign of the step, along x and along y, from the second object to the first.
DIRECTIONS = {
    "left": (-1, 0),
    "right": (1, 0),
    **dict.fromkeys(["top", "above", "over"], (0, -1)),
    **dict.fromkeys(["bottom", "below", "under"], (0, 1)),
}
FREE_OVERLAP = 0.1


def holds(found: Found, *names: str) -> bool:
    return {box.name for box in found}.issuperset(names)


def names_a_colour(found: Found, name: str, colours: Sequence[str]) -> bool:
    """VBench's test: the first box's name stands for every box, and "covered" holds "red"."""
    named = bool(found) and found[0].name == name
    return named and any(colour in box.caption for box in found for colour in colours)


def has_own_colour(found: Found, name: str, colour: str) -> bool:
    captions = (box.caption.replace("grey", "gray") for box in found if box.name == name)
    return any(has_words(caption, colour.replace("grey", "gray")) for caption in captions)


def has_parts(caption: str, phrase: str) -> bool:
    return all(word in caption for word in phrase.split(" "))


def has_words(caption: str, phrase: str) -> bool:
    """A plural counts too."""
    return all(re.search(rf"\b{re.escape(word)}(e?s)?\b", caption) for word in phrase.split())


def direction(relation: str) -> tuple[int, int] | None:
    named = {DIRECTIONS[word] for word in re.findall("[a-z]+", relation) if word in DIRECTIONS}
    return named.pop() if len(named) == 1 else None


def on_axis(found: Found, first: str, second: str, step: tuple[int, int]) -> float:
    """VBench's score: any two boxes of either name, in either order."""
    boxes = [box for box in found if box.name in (first, second)]
    return max((_placed(a, b, step) for a, b in itertools.permutations(boxes, 2)), default=0)


def directed(found: Found, first: str, second: str, step: tuple[int, int]) -> float:
    pairs = itertools.permutations(found, 2)
    scores = (_placed(a, b, step) for a, b in pairs if (a.name, b.name) == (first, second))
    return max(scores, default=0)


def _placed(first: Detection, second: Detection, step: tuple[int, int]) -> float:
    a, b = first.box, second.box
    x, y = (a[axis] + a[axis + 2] - b[axis] - b[axis + 2] for axis in (0, 1))
    if x * step[0] + y * step[1] <= abs(y if step[0] else x):
        return 0
    shared = _area([*map(max, a[:2], b[:2]), *map(min, a[2:], b[2:])])
    overlap = shared and shared / (_area(a) + _area(b) - shared)
    return FREE_OVERLAP / max(overlap, FREE_OVERLAP)


def _area(box: Sequence[int]) -> int:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])
