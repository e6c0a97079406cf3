"""Known faults to inject into footage. Each takes and returns T x H x W x 3 uint8 frames."""

import io

import av
import cv2
import numpy as np

from kinemetric.video.clip import Pixels


def blur(frames: Pixels, first: float = 0, last: float = 0.02) -> Pixels:
    """A Gaussian blur whose deviation goes from one share of the shorter side to another."""
    side = min(frames.shape[1:3])
    sigmas = np.linspace(max(1e-3, first * side), max(1e-3, last * side), len(frames))
    return np.stack([cv2.GaussianBlur(f, (0, 0), s) for f, s in zip(frames, sigmas, strict=True)])


def colour_shift(frames: Pixels, share: float = 0.5) -> Pixels:
    """A magenta cast that grows until red and blue have gained that share and green has lost it."""
    return _quantise(frames * (1 + _ramp(frames) * np.array([share, -share, share])))


def middle(frames: Pixels) -> np.ndarray:
    """H x W: 1 in an upright ellipse, falling to 0 at its edge."""
    rows, columns = (np.linspace(-1, 1, length) for length in frames.shape[1:3])
    return np.clip(5 * (1 - np.hypot(rows[:, None] / 0.95, columns / 0.65)), 0, 1)


def morph(frames: Pixels, other: Pixels, reach: float = 1) -> Pixels:
    """The middle of the picture fades, at a constant rate, that far into other footage."""
    share = reach * _ramp(frames) * middle(frames)[..., None]
    return _quantise((1 - share) * frames + share * other)


def freeze(frames: Pixels, start: int) -> Pixels:
    """Frame `start` is held to the end."""
    return frames[np.minimum(np.arange(len(frames)), start)]


def drop(frames: Pixels, count: int, seed: int = 0) -> Pixels:
    """That many frames are lost at random, never the first, and the one before stays on show."""
    shown = np.arange(len(frames))
    shown[np.random.default_rng(seed).permutation(shown[1:])[:count]] = 0
    return frames[np.maximum.accumulate(shown)]


def shuffle(frames: Pixels, span: int, seed: int = 0) -> Pixels:
    """Each run of `span` frames is put in a random order."""
    generator = np.random.default_rng(seed)
    runs = np.split(frames, range(span, len(frames), span))
    return np.concatenate([generator.permutation(run) for run in runs])


def cut(frames: Pixels, other: Pixels, count: int = 1) -> Pixels:
    """That many evenly spaced cuts, to other footage of the same shape and back."""
    away = np.arange(len(frames)) * (count + 1) // len(frames) % 2
    return np.where(away[:, None, None, None], other, frames)


def compress(frames: Pixels, crf: int) -> Pixels:
    """Encoded as H.264 at that constant rate factor, and decoded. Both sides must be even."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        # Without the last two, x264's output varies with the machine, and even between calls.
        options = {"crf": str(crf), "threads": "1", "x264-params": "cpu-independent=1"}
        stream = container.add_stream("libx264", 25, options)
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width = frames.shape[1:3]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    with av.open(io.BytesIO(file.getvalue()), "r") as container:
        return np.array([f.to_ndarray(format="rgb24") for f in container.decode(video=0)], np.uint8)


def flicker(frames: Pixels, share: float = 0.2) -> Pixels:
    """Every other frame is darker by that share."""
    return _quantise(frames * (1 - share * (np.arange(len(frames)) % 2))[:, None, None, None])


def paint_green(frames: Pixels, mask: Pixels) -> Pixels:
    """Where the H x W mask is not zero, red and blue are more than halved."""
    return _quantise(frames * np.where(mask[..., None], [0.35, 1.2, 0.35], 1))


def grain(frames: Pixels, levels: float, seed: int = 0) -> Pixels:
    """Seeded Gaussian noise of that deviation."""
    return _quantise(frames + levels * np.random.default_rng(seed).standard_normal(frames.shape))


def _ramp(frames: Pixels) -> np.ndarray:
    return np.linspace(0, 1, len(frames))[:, None, None, None]


def _quantise(values: np.ndarray) -> Pixels:
    return np.asarray(values.round().clip(0, 255), np.uint8)
