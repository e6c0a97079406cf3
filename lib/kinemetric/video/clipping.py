"""A video cut into short clips, each encoded and decoded again in memory, as VBench-Long does."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import av
import cv2
import numpy as np

from kinemetric.video.clip import Pixels

SCENE_THRESHOLD = 35.0
# x264 cuts a frame into a slice per thread, up to a limit set by its height, and the slices move
# its output. This many reach that limit, as VBench-Long's encoder does on a server.
THREADS = 64
# Without this, its output varies with the processor, and even between calls.
OPTIONS = {"x264-params": "cpu-independent=1"}


class Piece(NamedTuple):
    source: range
    """The video's frames that it shows."""
    start: int
    """Where it stands among the frames that are made."""


class Scene(NamedTuple):
    clips: list[Piece]
    firsts: range
    """Where the video of its clips' first frames stands. Empty for a lone clip."""


@dataclass(frozen=True)
class Clipping:
    """The frames that are made are numbered through: a scene's clips, then their first frames."""

    edges: tuple[int, ...]
    """0, each cut between scenes, and the number of frames."""
    length: int
    fps: int

    @cached_property
    def scenes(self) -> list[Scene]:
        """What is left over makes one more clip, which ends with the scene."""
        scenes, made = [], 0
        for first, stop in pairwise(self.edges):
            length = min(self.length, stop - first)
            starts = [min(start, stop - length) for start in range(first, stop, length)]
            clips = [Piece(range(s, s + length), made + n * length) for n, s in enumerate(starts)]
            made += len(clips) * length
            scenes.append(Scene(clips, range(made, made := made + len(clips) * (len(clips) > 1))))
        return scenes

    @property
    def clips(self) -> list[Piece]:
        return [clip for scene in self.scenes for clip in scene.clips]


class _Codec:
    """libx264 at its defaults, as torchvision's `write_video` ran it, and a decoder behind it."""

    def __init__(self, fps: int) -> None:
        self._encoder = encoder = av.CodecContext.create("libx264", "w")
        encoder.pix_fmt, encoder.thread_type, encoder.thread_count = "yuv420p", "SLICE", THREADS
        encoder.framerate, encoder.time_base = Fraction(fps), Fraction(1, fps)
        encoder.options = dict(OPTIONS)
        self._decoder = av.CodecContext.create("h264", "r")
        self._decoder.thread_count = 1
        self._packets: list[av.Packet[av.VideoStream]] = []
        self._count = 0
        self.key_frame = b""

    def add(self, frame: av.VideoFrame) -> None:
        if not self._count:
            self._encoder.width, self._encoder.height = frame.width, frame.height
        frame.pts, frame.time_base = self._count, self._encoder.time_base
        self._packets += self._encoder.encode(frame)
        self._count += 1

    def read(self, ended: bool = True) -> Iterator[av.VideoFrame]:
        packets, self._packets = self._packets, []
        for packet in [*packets, *self._encoder.encode(), None] if ended else packets:
            self.key_frame = self.key_frame or bytes(packet or b"")
            yield from self._decoder.decode(packet)

    def of_key_frames(self, stored: list[bytes]) -> Iterator[av.VideoFrame]:
        for count, data in enumerate(stored, 1):
            decoder = av.CodecContext.create("h264", "r")
            decoder.thread_count = 1
            (frame,) = decoder.decode(av.Packet(data)) + decoder.decode()
            self.add(_planes(rgb(frame)))
            yield from self.read(count == len(stored))


def rgb(frame: av.VideoFrame) -> Pixels:
    return np.ascontiguousarray(frame.to_ndarray(format="rgb24", threads=1), np.uint8)


def _planes(pixels: Pixels) -> av.VideoFrame:
    return av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format="yuv420p", threads=1)


class Cutter:
    """Takes every frame of the video in turn, and gives those that are ready, in their order."""

    def __init__(self, clipping: Clipping) -> None:
        self._clipping = clipping
        self._starting = {c.source[0]: (c, s) for s in clipping.scenes for c in s.clips}
        self._open: list[tuple[Piece, Scene, _Codec]] = []
        self._whole = _Codec(clipping.fps)
        self._firsts: list[bytes] = []
        self._place = 0

    def feed(self, index: int, pixels: Pixels) -> Iterator[tuple[int, av.VideoFrame]]:
        if len(self._clipping.scenes) == 1:
            yield from self._cut(pixels)
            return
        # A scene is encoded once as a whole, and again as clips.
        self._whole.add(_planes(pixels))
        for frame in self._whole.read(ended := index + 1 in self._clipping.edges):
            yield from self._cut(rgb(frame))
        if ended:
            self._whole = _Codec(self._clipping.fps)

    def _cut(self, pixels: Pixels) -> Iterator[tuple[int, av.VideoFrame]]:
        if self._place in self._starting:
            self._open.append((*self._starting[self._place], _Codec(self._clipping.fps)))
        planes = _planes(pixels)
        for *_, codec in self._open:
            codec.add(planes)
        self._place += 1
        if self._place != self._open[0][0].source.stop:
            return
        clip, scene, codec = self._open.pop(0)
        yield from enumerate(codec.read(), clip.start)
        self._firsts.append(codec.key_frame)
        if clip == scene.clips[-1]:
            # Only now, so that this encoder's memory does not come on top of a clip's.
            firsts, self._firsts, codec = self._firsts, [], _Codec(self._clipping.fps)
            yield from enumerate(
                codec.of_key_frames(firsts) if scene.firsts else (), scene.firsts.start
            )


def find_cuts(frames: Iterable[tuple[int, Pixels]]) -> tuple[int, ...]:
    """The first frames of later scenes, on frames shrunk as PySceneDetect's own reader does."""
    from scenedetect import ContentDetector, FrameTimecode
    from scenedetect.scene_manager import compute_downscale_factor

    detector, cuts = ContentDetector(SCENE_THRESHOLD), set()
    for index, pixels in frames:
        factor = compute_downscale_factor(max(sides := pixels.shape[1::-1]))
        small = cv2.resize(pixels[..., ::-1], [round(side / factor) for side in sides])
        cuts |= {cut.frame_num for cut in detector.process_frame(FrameTimecode(index, 1.0), small)}
    return tuple(sorted(cuts - {0}))
