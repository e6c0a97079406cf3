"""An edited video with what it is measured against, and the opening of those inputs."""

import os
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from kinemetric.errors import SetupError
from kinemetric.inputs.folders import absolute, open_clip
from kinemetric.inputs.task import Input
from kinemetric.video.array import Array, FrameArray, are_frames, stack_frames
from kinemetric.video.clip import Clip, Role
from kinemetric.video.file import VideoFile
from kinemetric.video.folder import IMAGE_SUFFIXES, FrameFolder
from kinemetric.video.mask import MaskArray, MaskImages, MaskVideo

OTHER_INPUTS: tuple[Role, ...] = ("source", "mask", "reference", "image")

Media = str | os.PathLike[str] | Array | Image.Image | list[Any]


@dataclass(frozen=True, eq=False)
class Edit:
    """A video for `score`, with what it is measured against.

    Each input is a path, an array, or Pillow images.
    """

    video: Media
    source: Media | None = None
    mask: Media | None = None
    """Not zero where the video is edited. As an array, T x H x W, or H x W for every frame."""
    prompt: str = ""
    reference: Media | None = None
    name: str = ""
    """Its name in the tables. By default the file's name, or its place in the list."""
    targets: Mapping[str, str] = field(default_factory=dict)
    """What it is to show, by the names of a manifest's columns, as in `{"object": "cat"}`."""
    image: Media | None = None
    """The picture that the video was made from."""


class Opener:
    """Opens each input once, however many edits share it."""

    def __init__(self) -> None:
        # The array is kept with its entry, or another could take its address.
        self._opened: dict[object, tuple[Input, Media]] = {}

    def others(self, given: Mapping[Any, Any]) -> dict[Role, Input]:
        opened = {r: self.open(r, given[r]) for r in OTHER_INPUTS if given.get(r) is not None}
        if "source" in opened and "mask" in opened:
            opened["mask"] = _matched(opened["mask"], opened["source"].clip)
        return opened

    def open(self, role: Role, media: Media) -> Input:
        path = absolute(media) if isinstance(media, str | os.PathLike) else None
        if (key := (role, path or id(media))) not in self._opened:
            clip = _open_path(role, path) if path else _open_array(role, media)
            self._opened[key] = Input(clip, path), media
        return self._opened[key][0]


def _open_path(role: Role, path: Path) -> Clip:
    clip = open_clip(path)
    still = isinstance(clip, VideoFile) and path.suffix.lower() in IMAGE_SUFFIXES
    clip = FrameFolder((path,)) if still and role != "video" else clip
    if role == "mask":
        return MaskImages(clip.images) if isinstance(clip, FrameFolder) else MaskVideo(clip)
    return clip


def _open_array(role: Role, media: Any) -> Clip:
    media = [media] if isinstance(media, Image.Image) else media
    is_list = isinstance(media, list | tuple) and are_frames(media, flat=role == "mask")
    array: Any = stack_frames(media) if is_list else media
    if not isinstance(array, np.ndarray | torch.Tensor):
        raise SetupError(
            f"An edit's {role} is a file, a folder of images, an array or a list of frames, "
            f"not {reprlib.repr(media)}"
        )
    if role == "mask":
        return MaskArray(array)
    return FrameArray(array[None] if array.ndim == 3 and role != "video" else array)


def _matched(mask: Input, source: Clip) -> Input:
    """Where there are more masks than frames, FiVE takes those named like the frames."""
    if isinstance(mask.clip, MaskImages) and isinstance(source, FrameFolder):
        named = {image.stem: image for image in mask.clip.images}
        if all(image.stem in named for image in source.images):
            return Input(MaskImages(tuple(named[each.stem] for each in source.images)), mask.path)
    return mask
