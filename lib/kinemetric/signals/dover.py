"""DOVER's two views of a video, drawn in its authors' order so that a seed means the same."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from kinemetric.networks import weights
from kinemetric.networks.dover import CELLS, Dover
from kinemetric.networks.warm import warm
from kinemetric.signals.signal import ClipSignal, Reader
from kinemetric.video import resize
from kinemetric.video.frame import Frame, floats, to_device

CLIPS, LENGTH, INTERVAL = 3, 32, 2
PATCH = 32
SIDE = CELLS * PATCH


def sample_frames(count: int, seed: int) -> NDArray[np.int64]:
    """4 x 32 indices: the technical clips, then the aesthetic one. Clips wrap round the end."""
    generator = np.random.RandomState(seed % 2**32)

    def runs(number: int, length: int) -> NDArray[np.int64]:
        gap = count // number
        room = gap - length * INTERVAL
        starts = gap * np.arange(number) + (generator.randint(room, size=number) if room > 0 else 0)
        return starts[:, None] + INTERVAL * np.arange(length)

    return np.concatenate([runs(CLIPS, LENGTH), runs(LENGTH, 1).T]) % count


def sample_patches(height: int, width: int, seed: int) -> list[Tensor]:
    """The first row, and the first column, of each patch: 7 x 7 x 3 clips."""
    generator = torch.Generator().manual_seed(seed % 2**32)
    corners = []
    for length, shape in ((height, (CELLS, 1, 1)), (width, (1, CELLS, 1))):
        gap, size = length // CELLS, (CELLS, CELLS, CLIPS)
        starts = (gap * torch.arange(CELLS)).clamp(max=length - PATCH).view(shape)
        offsets = torch.randint(gap - PATCH, size, generator=generator) if gap > PATCH else 0
        corners.append((starts + offsets).expand(size))
    return corners


class Views:
    """Gathers the four clips as 4 x 32 x 224 x 224 x 3 bytes."""

    def __init__(self, network: Dover, count: int, seed: int, antialias: bool) -> None:
        self._network, self._seed, self._antialias = network, seed, antialias
        self._indices = sample_frames(count, seed)
        self.clips = torch.empty(0)

    def feed(self, stream: int, index: int, frame: Frame) -> None:
        if not len(self.clips):
            shape = (CLIPS + 1, LENGTH, SIDE, SIDE, 3)
            self.clips = torch.empty(shape, dtype=torch.uint8, device=frame.device)
            self._corners = sample_patches(*frame.size[::-1], self._seed)
        for clip, indices in enumerate(self._indices):
            if places := np.flatnonzero(indices == index).tolist():
                view = self._mosaic(frame, clip) if clip < CLIPS else self._squeezed(frame)
                self.clips[clip, places] = view

    def finish(self) -> Tensor:
        """The technical and the aesthetic raw score."""
        clips = resize.normalise(self.clips.movedim(-1, 2), resize.IMAGENET).movedim(2, -1)
        scores = self._network.technical(clips[:CLIPS]), self._network.aesthetic(clips[CLIPS:])
        return torch.stack([each.mean() for each in scores])

    def _mosaic(self, frame: Frame, clip: int) -> Tensor:
        patches = frame.view(_enlarged).unfold(0, PATCH, 1).unfold(1, PATCH, 1)
        rows, columns = (corners[..., clip] for corners in self._corners)
        return patches[rows, columns].permute(0, 3, 1, 4, 2).reshape(SIDE, SIDE, 3)

    def _squeezed(self, frame: Frame) -> Tensor:
        image = functional.interpolate(
            frame.view(floats), (SIDE, SIDE), mode="bilinear", antialias=self._antialias
        )
        return image[0].movedim(0, -1).round().byte()


def _enlarged(frame: Frame) -> Tensor:
    """H x W x 3 bytes. The patches keep their places, so they cover only the top left of it."""
    if min(frame.size) >= SIDE:
        return to_device(frame.pixels, frame.device)
    ratio = 1 / (min(frame.size) / SIDE)
    image = functional.interpolate(frame.view(floats) / 255, scale_factor=ratio, mode="bilinear")
    return (image[0] * 255).movedim(0, -1).byte()


def _load(device: torch.device) -> Callable[..., Reader]:
    return partial(Views, warm(Dover, weights.DOVER, device))


DOVER = ClipSignal(name="dover", weights=(weights.DOVER,), load=_load)
