"""Writing clips. A clip's name says what it holds, so one that exists is finished."""

import contextlib
import re
import uuid
from collections.abc import Callable, Generator, Iterable, Mapping
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import av

from kinemetric.video.clip import Clip, Pixels, VideoInfo

CLIP_NAME = re.compile(r".*-[0-9a-f]{12}-\d{6}-\d{6}\.mp4")
PARTIAL = ".clip-{}.part"
ENCODING = {"crf": "18", "preset": "veryfast"}
# FFmpeg's number for BT.601, by which it turns RGB into YUV. Untagged, players would guess.
MATRIX = 6


def clip_name(origin: Path, identity: str, frames: range) -> str:
    stem = re.sub(r"[^\w-]+", "_", origin.stem)[:48]
    return f"{stem}-{identity[:12]}-{frames[0]:06}-{frames[-1]:06}.mp4"


def write_clip(path: Path, frames: Iterable[Pixels], fps: float) -> None:
    partial = path.with_name(PARTIAL.format(uuid.uuid4().hex))
    try:
        with av.open(f"file:{partial}", "w", "mp4") as container:
            stream = container.add_stream(
                "libx264", Fraction(fps).limit_denominator(1001), ENCODING
            )
            assert isinstance(stream, av.VideoStream)
            stream.codec_context.colorspace = MATRIX
            for index, pixels in enumerate(frames):
                if index == 0:
                    stream.height, stream.width = pixels.shape[:2]
                    # Halved chroma needs even sides.
                    stream.pix_fmt = "yuv444p" if (stream.height | stream.width) % 2 else "yuv420p"
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_clips(
    source: Clip, info: VideoInfo, clips: Mapping[Path, range], advance: Callable[[], object]
) -> None:
    """In one decode, so the clips must be in order."""
    assert info.fps

    def decoded() -> Generator[Pixels, None, None]:
        for _, pixels in source.frames(info, set(chain(*clips.values()))):
            advance()
            yield pixels

    with contextlib.closing(decoded()) as frames:
        for path, wanted in clips.items():
            write_clip(path, islice(frames, len(wanted)), info.fps)
