"""Networks that read a few frames of a video together: InternVideo2, UMT and ViCLIP."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks import clip, internvideo, umt, weights
from kinemetric.networks.warm import warm
from kinemetric.signals.embeddings import text_embedding
from kinemetric.signals.signal import ClipSignal, Constant, Reader
from kinemetric.video import resize
from kinemetric.video.frame import Frame, floats

SIDE = 224
UMT_FRAMES, ACTION_FRAMES, VICLIP_FRAMES = umt.FRAMES, umt.ACTION_FRAMES, 8
ACTION_SHORT_SIDE = 256


class Gathered:
    """Holds the frames at the network's size, and repeats the last one up to `length`."""

    def __init__(
        self,
        network: Callable[..., Tensor],
        view: Callable[[Frame], Tensor],
        length: int,
        *texts: str,
        statistics: resize.Statistics = resize.IMAGENET,
    ) -> None:
        self._network, self._view, self._length, self._texts = network, view, length, texts
        self._statistics = statistics
        self._images: list[Tensor] = []

    def feed(self, stream: int, index: int, frame: Frame) -> None:
        self._images.append(frame.view(self._view))

    def finish(self) -> Tensor:
        images = torch.cat(self._images + self._images[-1:] * (self._length - len(self._images)))
        return self._network(resize.normalise(images, self._statistics), *self._texts).float()


def internvideo_frames(count: int) -> range:
    """They leave the last quarter unseen."""
    return range(0, count, count // 4)[:4]


def middle_frames(count: int, wanted: int) -> tuple[int, ...]:
    """The middles of equal stretches, or every frame of a shorter video."""
    edges = np.linspace(0, count, min(wanted, count) + 1).astype(int)
    return tuple(((edges[:-1] + edges[1:] - 1) // 2).tolist())


def _internvideo_view(frame: Frame) -> Tensor:
    small = np.asarray(cv2.resize(frame.pixels, (SIDE, SIDE)), np.uint8)
    return floats(Frame(small, frame.device))


def _umt_view(frame: Frame) -> Tensor:
    image = functional.interpolate(frame.view(floats), (SIDE, SIDE), mode="bicubic", antialias=True)
    return image.clamp(0, 255).round()


def _action_view(frame: Frame) -> Tensor:
    size = [ACTION_SHORT_SIDE * length // min(frame.size) for length in frame.size]
    small = np.asarray(cv2.resize(frame.pixels, size), np.uint8)
    return resize.crop_centre(floats(Frame(small, frame.device)), SIDE)


def _viclip_view(frame: Frame) -> Tensor:
    image = resize.resize_short_side(frame.view(floats), SIDE, "bicubic")
    return resize.crop_centre(image, SIDE).clamp(0, 255).round()


def _load_internvideo(device: torch.device) -> Callable[..., Reader]:
    tower = warm(internvideo.VideoTower, weights.INTERNVIDEO2, device)
    return partial(Gathered, tower, _internvideo_view, 4)


def _load_umt(device: torch.device) -> Callable[..., Reader]:
    return partial(Gathered, warm(umt.Umt, weights.UMT, device), _umt_view, umt.FRAMES)


def _load_actions(device: torch.device) -> Callable[..., Reader]:
    network = warm(umt.Actions, weights.UMT_KINETICS, device)
    return partial(Gathered, network, _action_view, ACTION_FRAMES)


def _load_viclip(device: torch.device) -> Callable[..., Reader]:
    tower = warm(clip.ImageTower, weights.VICLIP, device)
    return partial(
        Gathered, lambda video: tower(video)[0], _viclip_view, VICLIP_FRAMES, statistics=resize.CLIP
    )


def internvideo_texts(*sentences: str) -> Constant:
    def load(device: torch.device) -> Callable[[], Tensor]:
        # Not kept warm: it is a gigabyte, and has nothing more to read.
        tower = internvideo.TextTower(weights.INTERNVIDEO2, device)
        return torch.stack([tower(sentence) for sentence in sentences]).clone

    records = (weights.INTERNVIDEO2, weights.BERT_VOCABULARY)
    return Constant(name=f"internvideo2{sentences!r}", weights=records, load=load)


INTERNVIDEO = ClipSignal(
    name="internvideo2(video)",
    weights=(weights.INTERNVIDEO2,),
    load=_load_internvideo,
    gathers=True,
)
# Takes the prompt, so that one pass gives both the match and the features.
UMT = ClipSignal(
    name="umt", weights=(weights.UMT, weights.BERT_VOCABULARY), load=_load_umt, gathers=True
)
UMT_ACTIONS = ClipSignal(
    name="umt(actions)", weights=(weights.UMT_KINETICS,), load=_load_actions, gathers=True
)
VICLIP = ClipSignal(
    name="viclip(video)", weights=(weights.VICLIP,), load=_load_viclip, gathers=True
)
VICLIP_TEXT = text_embedding(weights.VICLIP)
