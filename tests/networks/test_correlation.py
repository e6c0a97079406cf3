import pytest
import torch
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


def test_the_products_of_large_frames_are_not_held():
    features = torch.zeros(1, 4, 1080 // 8, 1920 // 8)
    held = sum(table.numel() for table in Correlation(features, 4).of(features).tables)
    assert held < 2 * features.numel()


def test_batches_shrink_as_frames_grow():
    shapes = [(512, 512, 3), (720, 1280, 3), (1080, 1920, 3), (2160, 3840, 3)]
    assert [pairs_at_once(shape, 8, 1, torch.device("cuda")) for shape in shapes] == [16, 4, 1, 1]
