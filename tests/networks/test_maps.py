import pytest
import torch

from kinemetric.networks.maps import instance_norm, laid_out


@pytest.mark.parametrize("shape", [(1, 8, 720, 640), (3, 5, 7, 2)])
@pytest.mark.parametrize("weighted", [False, True])
def test_instance_norm_keeps_its_digits_far_from_zero(shape, weighted):
    generator = torch.Generator().manual_seed(0)
    maps = laid_out(torch.randn(shape, generator=generator) + 10)
    affine = torch.randn(2, shape[1], generator=generator)[: 2 * weighted]
    wanted = torch.nn.functional.instance_norm(maps.double(), None, None, *affine.double())
    torch.testing.assert_close(instance_norm(maps, *affine).double(), wanted, atol=1e-5, rtol=0)
