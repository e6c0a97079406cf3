import pytest
import torch
from torchvision.transforms import InterpolationMode, functional

from kinemetric.video import resize
from support.reference import expected


@pytest.mark.parametrize("case", expected("clarity_size")["cases"])
def test_quality_size_equals_upstream(case):
    found = resize.limit_long_side(torch.zeros(1, 1, *case["frame"]), 512)
    assert list(found.shape[-2:]) == case["expected"]


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("size", [(144, 192), (480, 368), (480, 854), (225, 226), (224, 229)])
def test_resize_and_crop_equal_torchvision(size, mode):
    image = 255 * torch.rand(1, 3, *size, generator=torch.Generator().manual_seed(0))
    wanted = functional.resize(image, 224, InterpolationMode(mode), antialias=False)
    found = resize.resize_short_side(image, 224, mode)
    assert torch.equal(found, wanted)
    assert torch.equal(resize.crop_centre(found, 224), functional.center_crop(wanted, 224))
