"""Video files, decoded with PyAV."""

import contextlib
import hashlib
import stat
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
import xxhash
from av.container import InputContainer
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from kinemetric.errors import VideoError
from kinemetric.video.clip import MAX_FRAMES, Pixels, Scaler, Size, VideoInfo, check_size
from kinemetric.video.endings import ends_early

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".gif", ".apng"}
    | {".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".mxf", ".flv", ".wmv", ".ogv", ".y4m"}
)
# Playlist formats are left out, since they make FFmpeg open other files and URLs.
FORMATS = "mov,matroska,avi,gif,apng,mpeg,mpegvideo,mpegts,flv,asf,mxf,ogg,yuv4mpegpipe"
# Smaller frames decode sooner than threads can hand them over.
THREADED_FROM_SIDE = 360
# Before version 19, PyAV refuses a file with a tag that is not UTF-8 unless told otherwise.
LENIENT_TAGS: Any = {"metadata_errors": "ignore"} if int(av.__version__[:2]) < 19 else {}
ANIMATIONS = ("gif", "apng")


def hash_file(path: Path) -> str:
    if not stat.S_ISREG(path.stat().st_mode):  # A pipe or a device may never end.
        raise VideoError("it is not a file")
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


@dataclass(frozen=True)
class VideoFile:
    path: Path

    def identity(self) -> str:
        return hash_file(self.path)

    def probe(self) -> VideoInfo:
        """Count packets, since a header's frame count may be absent or wrong."""
        with self._open() as (container, stream):
            shown = stored = 0
            end = 0.0
            first = None
            cut_into = False
            for packet in container.demux():
                if packet.pts is not None and packet.time_base:
                    end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.stream_index != stream.index or not packet.size:
                    continue
                if packet.is_corrupt:
                    raise VideoError(f"it is cut short or damaged at frame {stored}")
                if not stored:
                    first, cut_into = packet.pts, not packet.is_keyframe
                elif stored == 1 and first is not None:
                    # Matroska stores no time for frames from before its start.
                    cut_into |= packet.pts is None or packet.pts <= first
                stored += 1
                shown += not packet.is_discard
                if shown > MAX_FRAMES:
                    break
            rate = stream.average_rate or stream.guessed_rate
            sides = sorted((stream.codec_context.width, stream.codec_context.height))
            info = VideoInfo(shown, sides[0], sides[1], float(rate) if rate else None)
            if _is_truncated(self.path, container, stored < stream.frames, end, info):
                raise VideoError(f"it is cut short, after {shown} frames")
        if cut_into:
            # Cut out of a longer stream, it may start with frames that refer to lost ones.
            with self._open() as (container, stream):
                return replace(info, frames=sum(1 for _ in container.decode(stream)))
        return info

    def frames(self, info: VideoInfo, wanted: Container[int]) -> Iterator[tuple[int, Pixels]]:
        return (each[:2] for each in self.with_scalers(info, wanted))

    def with_scalers(
        self, info: VideoInfo, wanted: Container[int]
    ) -> Iterator[tuple[int, Pixels, Scaler | None]]:
        with self._open() as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            if info.short_side < THREADED_FROM_SIDE:
                stream.codec_context.thread_count = 1
            reformatter = VideoReformatter()
            index = -1
            for index, frame in enumerate(container.decode(stream)):
                if frame.is_corrupt:
                    raise VideoError(f"frame {index} is damaged")
                if index in wanted:
                    pixels = reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
                    pixels = pixels[::-1] if _is_mirrored(frame) else pixels
                    upright = np.ascontiguousarray(np.rot90(pixels, frame.rotation // 90), np.uint8)
                    scaler = None if container.format.name in ANIMATIONS else partial(scale, frame)
                    yield index, check_size(index, upright, info), scaler
            # With several threads, FFmpeg passes over some frames that it cannot decode.
            if index + 1 != info.frames:
                raise VideoError(f"{index + 1} frames were decoded, of {info.frames} stored")

    @contextlib.contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        limits = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
        try:
            with av.open(
                f"file:{self.path}", container_options=limits, **LENIENT_TAGS
            ) as container:
                stream = container.streams.best("video")
                if not isinstance(stream, av.VideoStream):
                    raise VideoError("it has no video stream")
                if not stream.codec_context:
                    raise VideoError("FFmpeg has no decoder for its codec")
                yield container, stream
        except av.FFmpegError as error:
            raise VideoError(f"it is damaged or not a video ({error.strerror})") from error


def scale(frame: av.VideoFrame, size: Size) -> Pixels:
    """decord's filters, and so its pixels. Its FFmpeg takes all chroma to be centred."""
    graph = av.filter.Graph()
    graph.threads = 1
    source = f"{frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1"
    colours = f"colorspace={frame.colorspace}:range={frame.color_range}"
    graph.link_nodes(
        graph.add("buffer", f"video_size={source}:{colours}"),
        *([graph.add("vflip")] if _is_mirrored(frame) else []),
        *(graph.add("transpose", "clock") for _ in range(-(frame.rotation // 90) % 4)),
        graph.add("scale", f"{size[0]}:{size[1]}:flags=bilinear:in_chroma_loc=center"),
        graph.add("format", "rgb24"),
        graph.add("buffersink"),
    ).configure()
    graph.vpush(frame)
    return np.ascontiguousarray(graph.vpull().to_ndarray(), np.uint8)


def _is_mirrored(frame: av.VideoFrame) -> bool:
    """If so, its stated rotation holds once the top and the bottom are swapped."""
    # `frame.side_data` would tie the frame into a cycle, and so keep it in memory.
    stored = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    return stored is not None and np.linalg.det(np.frombuffer(stored, np.int32).reshape(3, 3)) < 0


def _is_truncated(
    path: Path, container: InputContainer, lacks_packets: bool, end: float, info: VideoInfo
) -> bool:
    """Catch a file that was cut between two packets, in the formats that can show it."""
    kind = container.format.name.partition(",")[0]
    if ends_early(path, kind, info.frames):
        return True
    too_soon = end < (container.duration or 0) / av.time_base - 2 / (info.fps or 1)
    # An edit list also hides packets, but then the duration agrees with those that are left.
    return too_soon and (kind in ("matroska", "flv") or (kind == "mov" and lacks_packets))
