"""However a mask is saved, it marks the same pixels."""

import numpy as np
import pytest
import torch
from PIL import Image

from kinemetric.errors import VideoError
from kinemetric.inputs.edit import Opener
from support.videos import write_video

ROWS, COLUMNS = np.ogrid[:96, :128]
AREA = np.hypot(ROWS - 40, COLUMNS - 70) < 25
ONES = AREA.astype(np.uint8)


def read(media):
    clip = Opener().open("mask", media).clip
    info = clip.probe()
    return np.stack([levels > 0 for _, levels in clip.frames(info, range(info.frames))])


def palette(indices, *colours):
    image = Image.fromarray(indices).convert("P")
    image.putpalette([level for colour in colours for level in colour])
    return image


IMAGES = {
    "0 and 255": Image.fromarray(ONES * 255),
    "0 and 1": Image.fromarray(ONES),
    "one bit": Image.fromarray(AREA),
    "16 bits": Image.fromarray(AREA.astype(np.uint16)),
    "blue": Image.fromarray(ONES[..., None] * np.uint8([0, 0, 1])),
    "palette": palette(ONES, (0, 0, 0), (128, 0, 0)),
    "palette, white first": palette(1 - ONES, (255, 255, 255), (0, 0, 0)),
    "opaque": Image.fromarray(ONES * 255).convert("RGBA"),
    "white on clear": Image.fromarray(np.dstack([255 + 0 * ONES] * 3 + [255 * ONES])),
}


@pytest.mark.parametrize("kind", IMAGES)
def test_images(kind, tmp_path):
    IMAGES[kind].save(tmp_path / "mask.PNG")
    assert (read(tmp_path / "mask.PNG") == AREA[None]).all()


def test_a_mask_that_is_black_and_partly_clear_is_refused(tmp_path):
    Image.fromarray(np.dstack([0 * ONES] * 3 + [255 * ONES])).save(tmp_path / "mask.png")
    with pytest.raises(VideoError, match=r"mask\.png marks its area only by transparency"):
        read(tmp_path / "mask.png")


@pytest.mark.parametrize(
    ("level", "form"),
    [(255, {}), (1, {"codec": "ffv1", "pixels": "bgr0"})],
    ids=["lossy", "labels"],
)
def test_videos(level, form, tmp_path):
    masks = np.stack([0 * ONES, *(np.roll(ONES, 3 * step, axis=1) for step in range(8))])
    video = write_video(tmp_path / "mask.mkv", (level * masks)[..., None].repeat(3, -1), **form)
    assert (read(video) != masks).mean() < 1e-3


@pytest.mark.parametrize(
    "array",
    [
        AREA,
        ONES[None],
        [ONES],
        AREA[None, ..., None] * 0.8 + 0.1,
        torch.tensor(AREA)[None, None],
        torch.tensor(AREA).bfloat16(),
        256 * AREA.astype(int),
        IMAGES["palette"],
        [IMAGES["0 and 1"]],
    ],
    ids=range(9),
)
def test_arrays(array):
    assert (read(array) == AREA[None]).all()


def test_a_jpegs_ringing_counts_as_edited_and_lies_below_half_the_brightness(tmp_path):
    IMAGES["0 and 255"].save(tmp_path / "mask.JPG")
    assert (read(tmp_path / "mask.JPG") > AREA).any()
    clip = Opener().open("mask", tmp_path / "mask.JPG").clip
    ((_, levels),) = clip.frames(clip.probe(), {0})
    assert np.array_equal(levels > 127, AREA)
