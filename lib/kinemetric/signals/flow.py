"""Motion from DIS optical flow (Kroeger et al., 2016), which needs no weights."""

import functools
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from kinemetric import kernels
from kinemetric.signals.pixels import mean_difference
from kinemetric.signals.signal import FrameSignal, each_window
from kinemetric.video.clip import Pixels
from kinemetric.video.frame import Frame

# Flow is estimated at this short side, so that its cost and its quality are alike at every size.
WORKING_SIDE = 256
PATCH = (17, 17)
LEAST_GAIN = 1.0
STATIC_SHARE = 0.02

Image = NDArray[Any]


def small_grey(frame: Frame) -> Image:
    grey = cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY)
    while min(grey.shape) >= 2 * WORKING_SIDE:
        grey = cv2.pyrDown(grey)
    ratio = WORKING_SIDE / min(grey.shape)
    return cv2.resize(grey, None, fx=ratio, fy=ratio)


@dataclass(frozen=True)
class FlowView:
    pixels: Pixels
    grey: Image


def flow_view(frame: Frame) -> FlowView:
    return FlowView(frame.pixels, small_grey(frame))


def dis_flow(first: Image, second: Image) -> Image:
    """H x W x 2 displacements in pixels, x before y."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(1)
    return estimator.calc(first, second, None)  # type: ignore[call-overload]


def warp(image: Image, flow: Image, share: float) -> Image:
    """`image` read at each pixel's place plus that share of its flow."""
    places = cv2.scaleAdd(flow, share, _grid(*flow.shape[:2]))
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@functools.lru_cache(maxsize=2)
def _grid(height: int, width: int) -> Image:
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).astype(np.float32)


def _midpoint_error(before: FlowView, middle: FlowView, after: FlowView) -> float:
    """Warp both neighbours half way along the flow, and compare their mean with the middle."""
    flow = cv2.resize(dis_flow(before.grey, after.grey), middle.pixels.shape[1::-1])
    half = _scale(middle) / 2
    early, late = warp(before.pixels, flow, -half), warp(after.pixels, flow, half)
    return mean_difference(np.asarray(cv2.addWeighted(early, 0.5, late, 0.5, 0)), middle.pixels)


def _peak_flow(first: FlowView, second: FlowView, share: float = 0.05) -> float:
    flow = dis_flow(first.grey, second.grey)
    # DIS invents motion in plain areas. Flow counts only where following it explains the change.
    gain = mismatch(first.grey, second.grey) - mismatch(first.grey, warp(second.grey, flow, 1))
    flow[gain < LEAST_GAIN] = 0
    return kernels.peak_flow(torch.from_numpy(flow).permute(2, 0, 1), share).item() * _scale(first)


def mismatch(first: Image, second: Image) -> Image:
    """Grey levels by which the patch around each pixel differs, apart from its brightness."""
    difference = first.astype(np.float32) - second
    return cv2.blur(np.abs(difference - cv2.blur(difference, PATCH)), PATCH)


def _scale(view: FlowView) -> float:
    return float(min(view.pixels.shape[:2]) / WORKING_SIDE)


DIS_MIDPOINT_ERROR = FrameSignal(
    name="dis_midpoint_error", view=flow_view, load=each_window(_midpoint_error)
)
DIS_PEAK_FLOW = FrameSignal(name="dis_peak_flow", view=flow_view, load=each_window(_peak_flow))
DIS_STATIC_FLOW = FrameSignal(
    name="dis_static_flow",
    view=flow_view,
    load=each_window(lambda first, second: _peak_flow(first, second, STATIC_SHARE)),
)
DIS_STATIC_FLOW_BACK = FrameSignal(
    name="dis_static_flow_back",
    view=flow_view,
    load=each_window(lambda first, second: _peak_flow(second, first, STATIC_SHARE)),
)
