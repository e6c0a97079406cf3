"""Videos of any shape and number, made from one real clip."""

import functools
import math

import cv2

from kinemetric.book.footage import read_frames, scikit_video
from support.videos import write_video

FPS = 16
MARGIN = 16


@functools.cache
def _source(clip):
    return read_frames(clip or scikit_video("bikes"))


def frames(clip, shape, number):
    """The clip runs to and fro, cropped anew each time, since equal frames are measured once."""
    source, (width, height, length) = _source(clip), map(int, shape.split("x"))
    for step in range(7 * number, 7 * number + length):
        lap, place = divmod(step, len(source))
        top, left = divmod(lap % MARGIN**2, MARGIN)
        frame = source[-1 - place if lap % 2 else place][top:, left:]
        shrinks = math.prod(frame.shape[:2]) > width * height
        kernel = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
        yield cv2.resize(frame, (width, height), interpolation=kernel)


def make_videos(clip, shape, count, folder):
    """`shape` is WIDTHxHEIGHTxFRAMES."""
    return [
        str(write_video(folder / f"{number}.mp4", frames(clip, shape, number), FPS))
        for number in range(count)
    ]
