"""Points of a grid on the first frame, followed through a video.

Each signal takes the grid's side as its argument, and gives T x N x 3: x and y in the video's
pixels, and 1 where the point is visible.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks import weights
from kinemetric.networks.cotracker import CANVAS, CoTracker, CoTracker2, CoTracker3
from kinemetric.networks.warm import warm
from kinemetric.signals.flow import LEAST_GAIN, Image, dis_flow, mismatch, small_grey, warp
from kinemetric.signals.signal import ClipSignal, FrameSignal, Reader, each_window
from kinemetric.video.clip import Pixels, Size
from kinemetric.video.frame import Frame, floats, pixels

MARGIN = 8
SUPPORT_GRID = 6
# A point is lost if following it back misses its start, or if its surroundings no longer match.
RETURN_PIXELS, RETURN_SHARE = 2.5, 0.2
MOST_MISMATCH = 16
LEAST_CORNERS, CORNERS = 4, 300


def grid_points(side: int) -> Tensor:
    """N x 2 on CoTracker's canvas, row by row."""
    rows, columns = (torch.linspace(MARGIN, length - MARGIN, side) for length in CANVAS)
    return torch.cartesian_prod(rows, columns).flip(1)


def mask_extent(mask: Pixels) -> tuple[int, ...]:
    """The number of edited pixels, and their least and greatest row and column."""
    left, top, width, height = cv2.boundingRect(mask)
    return cv2.countNonZero(mask), top, top + height - 1, left, left + width - 1


def in_box(points: Tensor, extents: Tensor, size: Size) -> Tensor:
    """Which points lie in the box around all masks, less its last row and column as in FiVE."""
    (_, top, _, left, _), (_, _, bottom, _, right) = extents.long().aminmax(dim=0)
    box = torch.zeros(size[::-1])
    box[top:bottom, left:right] = bool(extents[:, 0].all())
    columns, rows = points.round().long().T
    return functional.interpolate(box[None, None], CANVAS)[0, 0, rows, columns].bool()


def _from_canvas(tracks: Tensor, points: Tensor, size: Size) -> Tensor:
    tracks = tracks[:, : len(points)].cpu()
    tracks[0] = functional.pad(points, (0, 1), value=1)
    return tracks * torch.tensor([*_scale(size), 1])


def _scale(size: Size) -> list[float]:
    return [(ours - 1) / (theirs - 1) for ours, theirs in zip(size, CANVAS[::-1], strict=True)]


@dataclass(frozen=True)
class Encoded:
    """A view that is equal for all readers, so that a frame is encoded once."""

    network: CoTracker

    def __call__(self, frame: Frame) -> Tensor:
        return self.network.encode(frame.view(floats))


class WholeReader:
    """With a mask as its second stream, it tracks only the points in the mask's box.

    Points are tracked jointly, so that is not the same as picking them from the whole grid.
    """

    def __init__(self, network: CoTracker3, side: int) -> None:
        self._network, self._points = network, grid_points(side)
        self._features: list[Tensor] = []
        self._extents: list[tuple[int, ...]] = []
        self._sizes: dict[int, Size] = {}

    def feed(self, stream: int, index: int, frame: Frame) -> None:
        self._sizes[stream] = frame.size
        if stream:
            self._extents.append(mask_extent(frame.pixels))
        else:
            self._features.append(frame.view(Encoded(self._network)))

    def finish(self) -> Tensor:
        points = queries = self._points
        if self._extents:
            points = points[in_box(points, torch.tensor(self._extents), self._sizes[1])]
            queries = torch.cat([points, grid_points(SUPPORT_GRID)])
        if not len(points):
            return torch.empty(len(self._features), 0, 3)
        tracks = self._network.track(self._features, queries.to(self._features[0].device))
        return _from_canvas(tracks, points, self._sizes[0])


class WindowReader:
    def __init__(self, network: CoTracker2, side: int) -> None:
        self._network, self._points = network, grid_points(side)

    def feed(self, stream: int, index: int, frame: Frame) -> None:
        if index == 0:
            self._size = frame.size
            self._window = self._network.follow(self._points.to(frame.device))
        self._window.add(frame.view(Encoded(self._network)))

    def finish(self) -> Tensor:
        return _from_canvas(self._window.finish(), self._points, self._size)


class FlowReader:
    """Chains DIS optical flow. A lost point moves on with the flow, and is never seen again."""

    def __init__(self, side: int) -> None:
        self._points = grid_points(side).numpy()
        self._rows: list[Image] = []

    def feed(self, stream: int, index: int, frame: Frame) -> None:
        grey = frame.view(small_grey)
        if index == 0:
            self._to_flow = np.divide(grey.shape[::-1], frame.size, dtype=np.float32)
            places, visible = self._points * _scale(frame.size), np.ones(len(self._points))
        else:
            places, visible = self._step(grey)
        self._grey = grey
        self._rows.append(np.c_[places, visible].astype(np.float32))

    def finish(self) -> Image:
        return np.stack(self._rows)

    def _step(self, grey: Image) -> tuple[Image, Any]:
        places, visible = self._rows[-1][:, :2], self._rows[-1][:, 2] > 0
        if np.array_equal(grey, self._grey):
            return places, visible
        flow = dis_flow(self._grey, grey)
        before = (places + 0.5) * self._to_flow - 0.5
        step = _sample(flow, before)
        after = before + step
        miss = np.hypot(*(step + _sample(dis_flow(grey, self._grey), after)).T)
        change = _sample(mismatch(self._grey, warp(grey, flow, 1))[..., None], before)[:, 0]
        visible &= miss < RETURN_PIXELS + RETURN_SHARE * np.hypot(*step.T)
        visible &= (change < MOST_MISMATCH) & ((after > -1) & (after < grey.shape[::-1])).all(1)
        return places + step / self._to_flow, visible


class SteadyReader(FlowReader):
    """DIS invents motion in plain areas, and knows none outside the frame. So a point moves with
    the picture as a whole, unless its own flow explains the change better. None is ever lost."""

    def _step(self, grey: Image) -> tuple[Image, Any]:
        places, visible = self._rows[-1][:, :2], self._rows[-1][:, 2] > 0
        flow = dis_flow(self._grey, grey)
        whole = _whole_motion(self._grey, flow)
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        moved = cv2.warpAffine(grey, whole, grey.shape[::-1], flags=flags, borderMode=border)
        gain = mismatch(self._grey, moved) - mismatch(self._grey, warp(grey, flow, 1))
        before = (places + 0.5) * self._to_flow - 0.5
        own = _sample(gain[..., None], before) > LEAST_GAIN
        own &= ((before > -1) & (before < grey.shape[::-1])).all(1, keepdims=True)
        step = np.where(own, _sample(flow, before), before @ whole[:, :2].T + whole[:, 2] - before)
        return places + step / self._to_flow, visible


def _whole_motion(grey: Image, flow: Image) -> Image:
    """The shift, turn and zoom that most corners share, as a 2 x 3 matrix. Without any, none."""
    found, fit = cv2.goodFeaturesToTrack(grey, CORNERS, 0.01, 8, blockSize=7), None
    if found is not None and len(corners := found[:, 0]) >= LEAST_CORNERS:
        moved = corners + _sample(flow, corners)
        fit = cv2.estimateAffinePartial2D(corners, moved, method=cv2.LMEDS)[0]
    return np.asarray(np.eye(2, 3) if fit is None else fit, np.float32)


def _sample(image: Image, places: Image) -> Image:
    """H x W x C, read bilinearly at N x 2 places. OpenCV would round them to 1/32 of a pixel."""
    grid = (2 * torch.from_numpy(places) / (torch.tensor(image.shape[1::-1]) - 1) - 1)[None, None]
    planes = torch.from_numpy(image).movedim(-1, 0)[None]
    read = functional.grid_sample(planes, grid, padding_mode="border", align_corners=True)
    return read[0, :, 0].T.numpy()


def _cotracker(record: weights.Weights, build: Any, reader: Callable[..., Reader]) -> ClipSignal:
    return ClipSignal(
        name=f"{record.name}(tracks)",
        weights=(record,),
        load=lambda device: partial(reader, warm(build, record, device)),
    )


COTRACKER2 = _cotracker(weights.COTRACKER2, CoTracker2, WindowReader)
COTRACKER3 = _cotracker(weights.COTRACKER3, CoTracker3, WholeReader)
DIS_TRACKS = ClipSignal(name="dis_tracks", load=lambda device: FlowReader)
DIS_STEADY_TRACKS = ClipSignal(name="dis_steady_tracks", load=lambda device: SteadyReader)
MASK_EXTENT = FrameSignal(
    name="mask_extent", view=pixels, load=each_window(mask_extent), cheap=True
)
