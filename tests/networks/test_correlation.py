import pytest
import torch
from torch.nn.functional import avg_pool2d, grid_sample
from torchvision.models.optical_flow.raft import CorrBlock

from kinemetric.networks.correlation import HELD_PRODUCTS, Correlation, destinations, pairs_at_once


@pytest.mark.parametrize("hold", [True, False])
@pytest.mark.parametrize("reach", [0, 3, 100])
def test_matches_equal_torchvisions_inside_and_outside_the_frame(hold, reach, monkeypatch):
    monkeypatch.setitem(HELD_PRODUCTS, True, hold * 2**28)
    generator = torch.Generator().manual_seed(0)
    source, target = torch.randn(2, 2, 24, 17, 23, generator=generator)
    flow = reach * torch.randn(2, 2, 17, 23, generator=generator)
    theirs = CorrBlock(radius=3)
    theirs.build_pyramid(source, target)
    wanted = theirs.index_pyramid(torch.stack(destinations(flow), 1))
    found = Correlation(target, 3).of(source)(flow)
    torch.testing.assert_close(found, wanted, atol=2e-5, rtol=0)


@pytest.mark.parametrize("reach", [5, 100])
def test_matches_of_points_repeat_the_border_as_grid_sample_does(reach):
    generator = torch.Generator().manual_seed(0)
    maps = torch.randn(2, 16, 17, 23, generator=generator)
    points = torch.randn(2, 16, 5, generator=generator)
    places = reach * torch.randn(2, 5, 2, generator=generator)
    products = torch.einsum("bdn,bdyx->bnyx", points, maps).flatten(0, 1)[:, None] / 4
    offsets = torch.cartesian_prod(*[torch.arange(-3, 4)] * 2)
    wanted = []
    for level in range(4):
        grid = places.view(-1, 1, 1, 2) / 2**level + offsets
        grid = 2 * grid / (torch.tensor(products.shape[:1:-1]) - 1) - 1
        wanted.append(grid_sample(products, grid, padding_mode="border", align_corners=True))
        products = avg_pool2d(products, 2)
    found = Correlation(maps, 3, "replicate").of(points, reused=False).around(*places.unbind(-1))
    torch.testing.assert_close(found, torch.cat(wanted, 1).view(2, 5, -1), atol=2e-5, rtol=0)


def test_the_products_of_large_frames_are_not_held():
    features = torch.zeros(1, 4, 1080 // 8, 1920 // 8)
    held = sum(table.numel() for table in Correlation(features, 4).of(features).tables)
    assert held < 2 * features.numel()


def test_batches_shrink_as_frames_grow():
    shapes = [(512, 512, 3), (720, 1280, 3), (1080, 1920, 3), (2160, 3840, 3)]
    assert [pairs_at_once(shape, 8, 1, torch.device("cuda")) for shape in shapes] == [16, 4, 1, 1]
