import pytest
import torch

from kinemetric import kernels
from support.reference import arrays, expected

DYNAMIC = expected("dynamic")


def test_peak_flow_equals_upstream():
    flow = torch.from_numpy(arrays(DYNAMIC["flow"]["input"])["flow"])
    wanted = pytest.approx(DYNAMIC["flow"]["magnitude"], rel=DYNAMIC["rtol"])
    assert float(kernels.peak_flow(flow)) == wanted


@pytest.mark.parametrize("case", DYNAMIC["cases"])
def test_decision_equals_upstream(case):
    peaks = torch.tensor(case["pair_magnitudes"])
    assert bool(kernels.is_dynamic(peaks, min(case["height"], case["width"]))) == case["moving"]


def test_one_frame_is_still():
    assert not kernels.is_dynamic(torch.empty(0), 256)
