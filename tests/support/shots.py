"""Camera moves made from a real photograph, and made-up tracks."""

import cv2
import numpy as np
from matplotlib import cbook
from PIL import Image

# Where the camera goes: across, down and closer.
MOVES = {
    "pan_left": (-1, 0, 0),
    "pan_right": (1, 0, 0),
    "tilt_up": (0, -1, 0),
    "tilt_down": (0, 1, 0),
    "zoom_in": (0, 0, 1),
    "zoom_out": (0, 0, -1),
    "static": (0, 0, 0),
}


def photograph():
    """Grace Hopper, by James S. Davis for the US Navy, as Matplotlib ships it."""
    return np.array(Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))


def shot(picture, motion, travel=0.1, count=8, size=(256, 192), noise=2):
    """The view moves, or grows, by `travel` times its short side. Each frame has its own noise."""
    across, down, closer = MOVES[motion]
    fit = 0.65 * min(np.divide(picture.shape[1::-1], size))
    draw, frames = np.random.default_rng(0), []
    for moment in np.linspace(-travel / 2, travel / 2, count):
        scale = fit * np.exp(-closer * moment)
        shift = fit * min(size) * moment * np.array([across, down])
        corner = np.divide(picture.shape[1::-1], 2) + shift - scale * np.divide(size, 2)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        frame = cv2.warpAffine(picture, np.c_[scale * np.eye(2), corner], size, flags=flags)
        frames.append((frame + draw.normal(0, noise, frame.shape)).clip(0, 255).astype(np.uint8))
    return np.stack(frames)


def tracks(seed):
    """2 x 100 x 2 places that shift by about the threshold, some of them past zero."""
    draw = np.random.RandomState(seed)
    start = draw.uniform(-2, 6, (100, 2))
    shift = draw.normal(0, 1.5, 2) + draw.normal(0, draw.choice([0.3, 1, 4]), (100, 2))
    return np.stack([start, start + shift]).astype(np.float32)
