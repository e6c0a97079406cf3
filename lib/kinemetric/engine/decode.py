"""Decoding a job's inputs in step."""

import heapq
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby
from operator import itemgetter

import torch

from kinemetric.engine.probe import Probed, describe_error
from kinemetric.video.clip import Role
from kinemetric.video.clipping import Clipping, Cutter, rgb
from kinemetric.video.file import VideoFile, scale
from kinemetric.video.frame import Frame

Moment = tuple[int, dict[Role | Clipping, Frame]]
"""An index, and the inputs' frames that are wanted at it. A clipping's frames come alone."""


def in_step(
    inputs: Mapping[Role, Probed],
    wanted: Mapping[Role | Clipping, set[int]],
    device: torch.device,
    errors: dict[Role, str],
) -> Iterator[Moment]:
    """An input that cannot be read ends early with its cause in `errors`; the others go on."""
    cutters = {each: Cutter(each) for each in wanted if isinstance(each, Clipping)}
    plain: dict[Role, set[int]] = {each: wanted[each] for each in wanted if isinstance(each, str)}
    decoded = dict(plain)
    for clipping in cutters:
        decoded["video"] = set(range(clipping.edges[-1]))

    def stream(role: Role) -> Iterator[tuple[int, Role, Frame]]:
        given, info = inputs[role].input, inputs[role].info
        assert info
        # One image stands for every frame.
        still = info.frames == 1
        read = given.clip.with_scalers if isinstance(given.clip, VideoFile) else given.clip.frames
        try:
            for index, pixels, *scaler in read(info, {0} if still else decoded[role]):
                frame = Frame(pixels, device, *scaler)
                yield from ((i, role, frame) for i in (sorted(decoded[role]) if still else [index]))
            # Otherwise a file still being written is cached under its earlier content.
            if given.path and given.clip.identity() != inputs[role].identity:
                errors[role] = "it changed while it was being scored"
        except Exception as error:
            errors[role] = describe_error(error)

    merged = heapq.merge(*map(stream, decoded), key=itemgetter(0))
    for index, items in groupby(merged, itemgetter(0)):
        frames: dict[Role | Clipping, Frame] = {role: frame for _, role, frame in items}
        if any(index in indices for indices in plain.values()):
            yield index, frames
        if "video" not in frames or "video" in errors:
            continue
        try:
            for clipping, cutter in cutters.items():
                for place, made in cutter.feed(index, frames["video"].pixels):
                    if place in wanted[clipping]:
                        yield place, {clipping: Frame(rgb(made), device, partial(scale, made))}
        except Exception as error:
            errors["video"] = f"its clips cannot be encoded ({describe_error(error)})"
