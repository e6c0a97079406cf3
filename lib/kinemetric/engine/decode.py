"""Decoding a job's inputs in step."""

import heapq
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter

import torch

from kinemetric.engine.probe import Probed, describe_error
from kinemetric.video.clip import Role
from kinemetric.video.file import VideoFile
from kinemetric.video.frame import Frame

Moment = tuple[int, dict[Role, Frame]]
"""An index, and the inputs' frames that are wanted at it."""


def in_step(
    inputs: Mapping[Role, Probed],
    wanted: Mapping[Role, set[int]],
    device: torch.device,
    errors: dict[Role, str],
) -> Iterator[Moment]:
    """An input that cannot be read ends early with its cause in `errors`; the others go on."""

    def stream(role: Role) -> Iterator[tuple[int, Role, Frame]]:
        given, info = inputs[role].input, inputs[role].info
        assert info
        # One image stands for every frame.
        still = info.frames == 1
        read = given.clip.with_scalers if isinstance(given.clip, VideoFile) else given.clip.frames
        try:
            for index, pixels, *scaler in read(info, {0} if still else wanted[role]):
                frame = Frame(pixels, device, *scaler)
                yield from ((i, role, frame) for i in (sorted(wanted[role]) if still else [index]))
            # Otherwise a file still being written is cached under its earlier content.
            if given.path and given.clip.identity() != inputs[role].identity:
                errors[role] = "it changed while it was being scored"
        except Exception as error:
            errors[role] = describe_error(error)

    merged = heapq.merge(*map(stream, wanted), key=itemgetter(0))
    for index, items in groupby(merged, itemgetter(0)):
        yield index, {role: frame for _, role, frame in items}
