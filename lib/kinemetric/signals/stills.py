"""Frames as the image files that a judge is sent."""

from dataclasses import replace

import cv2
import numpy as np

from kinemetric.signals.signal import FrameSignal, each_window
from kinemetric.video.clip import Pixels
from kinemetric.video.frame import Frame, pixels

# What OpenAI's low detail leaves of an image. Other servers ignore that setting.
LOW_DETAIL_SIDE = 512
KEY_FRAME_SHORT_SIDE = 256


def _encoded(image: Pixels, suffix: str) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()


def _shrunk(image: Pixels, ratio: float) -> Pixels:
    size = [max(1, int(side * ratio)) for side in image.shape[1::-1]]
    return image if ratio >= 1 else cv2.resize(image, size, interpolation=cv2.INTER_AREA)  # type: ignore[return-value]


def _low_detail(image: Pixels) -> Pixels:
    return _shrunk(image, LOW_DETAIL_SIDE / max(image.shape))


def _low_detail_view(frame: Frame) -> Pixels:
    return _low_detail(frame.pixels)


def _side_by_side(*frames: Pixels) -> bytes:
    return _encoded(_low_detail(np.hstack(frames)), ".jpg")


def _key_frame(frame: Pixels) -> bytes:
    return _encoded(_shrunk(frame, KEY_FRAME_SHORT_SIDE / min(frame.shape[:2])), ".png")


JPEG = FrameSignal(name="jpeg", view=_low_detail_view, load=each_window(_side_by_side), cheap=True)
# Its windows are longer, and a signal's rows are of one shape.
STRIP = replace(JPEG, name="strip")
KEY_FRAME = FrameSignal(name="key_frame", view=pixels, load=each_window(_key_frame), cheap=True)
