"""Motion from DIS optical flow (Kroeger et al., 2016), which needs no weights."""

import functools
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from kinemetric import kernels
from kinemetric.signals.pixels import mean_difference
from kinemetric.signals.signal import FrameSignal, each_window
from kinemetric.video.clip import Pixels
from kinemetric.video.frame import pixels

# DIS reads outside an image that is much smaller than its coarsest patches.
LEAST_SIDE = 64


def dis_flow(first: Pixels, second: Pixels) -> NDArray[Any]:
    """H x W x 2 displacements in pixels, x before y."""
    height, width = first.shape[:2]
    below, right = max(0, LEAST_SIDE - height), max(0, LEAST_SIDE - width)
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (first, second)]
    before, after = (cv2.copyMakeBorder(g, 0, below, 0, right, cv2.BORDER_REPLICATE) for g in greys)
    # A new estimator each time: it adapts its settings to the frames it has seen.
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    return estimator.calc(before, after, None)[:height, :width]  # type: ignore[call-overload,no-any-return]


def midpoint(before: Pixels, after: Pixels) -> Pixels:
    """The frame between two others: each warped half way along the flow, then averaged."""
    flow, grid = dis_flow(before, after), _grid(*before.shape[:2])
    early, late = (
        cv2.remap(
            image,
            cv2.scaleAdd(flow, step, grid),
            None,  # type: ignore[call-overload]
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for image, step in ((before, -0.5), (after, 0.5))
    )
    return np.asarray(cv2.addWeighted(early, 0.5, late, 0.5, 0), np.uint8)


@functools.lru_cache(maxsize=1)
def _grid(height: int, width: int) -> NDArray[np.float32]:
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).astype(np.float32)


def _midpoint_error(before: Pixels, middle: Pixels, after: Pixels) -> float:
    return mean_difference(midpoint(before, after), middle)


def _peak_flow(first: Pixels, second: Pixels) -> float:
    return kernels.peak_flow(torch.from_numpy(dis_flow(first, second)).permute(2, 0, 1)).item()


DIS_MIDPOINT_ERROR = FrameSignal(
    name="dis_midpoint_error", view=pixels, load=each_window(_midpoint_error)
)
DIS_PEAK_FLOW = FrameSignal(name="dis_peak_flow", view=pixels, load=each_window(_peak_flow))
