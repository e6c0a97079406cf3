"""Cutting videos at their transitions, and joining the pieces that match in meaning."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from scenedetect import ContentDetector, FrameTimecode
from torch import Tensor, dist
from torch.nn import functional

from kinemetric.curation.rules import CurationRules
from kinemetric.signals.embeddings import CLIP_B32
from kinemetric.signals.signal import ClipSignal, Request, Stream
from kinemetric.suites.chronomagic.prompts import PAPER
from kinemetric.suites.metric import Case, Metric, Options, Plan, Score
from kinemetric.video.frame import Frame

EMBEDDING = CLIP_B32
# What PySceneDetect itself shrinks frames to.
DETECTOR_SIDE = 256
BRIEF_FRAMES = 15
# More than this in quick succession are fast motion or flicker, and not cuts and flashes.
FEW_JUMPS = 8
PIECE_SECONDS, SPARE_SECONDS = 5, 2


class _Jumps:
    """The frames that differ abruptly from the one before."""

    def __init__(self, threshold: float) -> None:
        # The detector's own filter can lose a cut that follows a flash, so `split` does that job.
        self._detector = ContentDetector(threshold, min_scene_len=0)
        self._found: list[int] = []

    def feed(self, stream: int, index: int, frame: Frame) -> None:
        ratio = min(1, DETECTOR_SIDE / max(frame.size))
        small = cv2.cvtColor(cv2.resize(frame.pixels, None, fx=ratio, fy=ratio), cv2.COLOR_RGB2BGR)
        if self._detector.process_frame(FrameTimecode(index, 1.0), small) and index:
            self._found.append(index)

    def finish(self) -> NDArray[np.int64]:
        return np.array(self._found, np.int64)


JUMPS = ClipSignal(name="content_jumps", load=lambda device: _Jumps)
_step = partial(Metric, about="A step of the curation", paper=PAPER)


def jumps_step(threshold: float) -> Metric:
    def plan(case: Case, options: Options) -> Plan:
        whole = (Stream(frames=range(case.frames)),)
        request = Request(JUMPS, of=whole, arguments=(float(threshold),))
        return Plan([request], lambda jumps: Score(features=jumps))

    return _step(name="curate.jumps", signals=(JUMPS,), plan=plan)


def ends_step(pieces: Mapping[str, Sequence[range]]) -> Metric:
    """P x 2 x D unit vectors. A task's prompt says whose pieces they are."""

    def plan(case: Case, options: Options) -> Plan:
        windows = [(index,) for piece in pieces[case.prompt] for index in inner_ends(piece)]
        return Plan(
            [Request(EMBEDDING, windows)],
            lambda rows: Score(features=functional.normalize(rows).unflatten(0, (-1, 2))),
        )

    return _step(name="curate.ends", signals=(EMBEDDING,), plan=plan, uses=("prompt",))


def inner_ends(piece: range) -> tuple[int, int]:
    """At 5% and 95%, rounded inwards, so that a flash at the very edge is not looked at."""
    margin = min(math.ceil((len(piece) - 1) / 20), (len(piece) - 1) // 2)
    return piece[margin], piece[-1 - margin]


def split(jumps: Sequence[int], frames: int, fps: float, max_seconds: float) -> Iterator[range]:
    """A burst of jumps is one piece, and a long scene is several."""
    edges = {0, frames}
    for burst in np.split(np.array(jumps, int), np.flatnonzero(np.diff(jumps) >= BRIEF_FRAMES) + 1):
        edges.update((burst[[0, -1]] if len(burst) > FEW_JUMPS else burst).tolist())
    longest = max(1, min(PIECE_SECONDS + SPARE_SECONDS, max_seconds) * fps)
    step = int(min(max(1, PIECE_SECONDS * fps), longest))
    for start, stop in pairwise(sorted(edges)):
        while stop - start > longest:
            yield range(start, start := start + step)
        yield range(start, stop)


@dataclass(frozen=True)
class Stretch:
    frames: range
    head: Tensor
    tail: Tensor
    reason: str = ""
    """Why it is dropped, if it is."""

    @property
    def change(self) -> float:
        return float(dist(self.head, self.tail))


def rejoin(
    pieces: Sequence[range], ends: Tensor, fps: float, rules: CurationRules
) -> list[Stretch]:
    """Every frame is in exactly one of the stretches."""
    joined: list[Stretch] = []
    for frames, (head, tail) in zip(pieces, ends, strict=True):
        new = Stretch(frames, head, tail)
        if new.change > rules.transition_distance:
            joined.append(replace(new, reason="transition"))
            continue
        # A brief interruption, such as a flash, is bridged.
        for place in range(max(0, len(joined) - FEW_JUMPS), len(joined)):
            old = joined[place]
            if (
                not old.reason
                and frames.start - old.frames.stop <= min(BRIEF_FRAMES - 1, len(old.frames))
                and frames.stop - old.frames.start <= rules.max_seconds * fps
                and dist(old.tail, head) <= rules.join_distance
            ):
                new = Stretch(range(old.frames.start, frames.stop), old.head, tail)
                del joined[place:]
                break
        joined.append(new)

    def fault(stretch: Stretch) -> str:
        if len(stretch.frames) < rules.min_seconds * fps:
            return "short"
        return "still" if stretch.change < rules.still_distance else ""

    return [replace(each, reason=each.reason or fault(each)) for each in joined]
