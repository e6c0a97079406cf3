"""The objects that GRiT finds in a frame, as rows of `detections`."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks.warm import warm
from kinemetric.networks.weights import BERT_VOCABULARY, GRIT
from kinemetric.signals.detections import Detection, to_row
from kinemetric.signals.signal import FrameSignal, Measure, Values
from kinemetric.video import resize
from kinemetric.video.clip import Size
from kinemetric.video.frame import Frame, floats

LARGEST_SIDE, SHRUNK_SIDE = 768, 720


def _shrunk_size(frame: Frame) -> Size | None:
    width, height = frame.size
    scale = SHRUNK_SIDE / min(width, height)
    return (int(scale * width), int(scale * height)) if min(width, height) > LARGEST_SIDE else None


def names_view(frame: Frame) -> Tensor:
    """Antialiased, which has been torchvision's default since 0.17. VBench leaves it open."""
    image = floats(frame)
    if size := _shrunk_size(frame):
        image = functional.interpolate(image, size[::-1], mode="bilinear", antialias=True)
    return resize.normalise(image, resize.IMAGENET)


def captions_view(frame: Frame) -> Tensor:
    if size := _shrunk_size(frame):
        frame = Frame(np.asarray(cv2.resize(frame.pixels, size), np.uint8), frame.device)
    return resize.normalise(floats(frame), resize.IMAGENET)


def _detection(region: Any) -> Detection:
    left, top, right, bottom = map(int, region.box)
    name, *caption = region.texts
    return Detection(name, (left, top, right, bottom), region.score, *caption)


def _signal(name: str, view: Callable[[Frame], Tensor], captions: bool) -> FrameSignal:
    def load(device: torch.device) -> Measure:
        # It imports torchvision, which takes a second.
        from kinemetric.networks.grit import Grit, text

        network = warm(Grit, GRIT, device)
        tasks = (text.NAME, text.CAPTION) if captions else (text.NAME,)

        def measure(batch: list[tuple[Any, ...]]) -> Values:
            found = network([image for (image,) in batch], tasks)
            return [to_row(map(_detection, regions)) for regions in found]

        return measure

    needed = GRIT, BERT_VOCABULARY
    return FrameSignal(
        name=f"{GRIT.name}({name})", weights=needed, view=view, load=load, batched=True
    )


GRIT_NAMES = _signal("names", names_view, captions=False)
GRIT_CAPTIONS = _signal("captions", captions_view, captions=True)
