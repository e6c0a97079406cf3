import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kinemetric import kernels
from support.reference import expected

FORMULA = expected("formula")
positive_scores = st.lists(st.floats(0.01, 100), min_size=2, max_size=30).map(
    lambda values: torch.tensor(values, dtype=torch.float64)
)


@pytest.mark.parametrize("weights", ["linear", "log"])
@pytest.mark.parametrize("name", FORMULA["cases"])
def test_drift_error_equals_upstream(name, weights):
    case = FORMULA["cases"][name]
    found = kernels.drift_error(torch.tensor(list(map(float, case["chunk_scores"]))), weights)
    assert float(found) == pytest.approx(
        float(case["expected"][weights]), rel=FORMULA["rtol"], abs=FORMULA["atol"], nan_ok=True
    )


@given(positive_scores, st.floats(0.01, 100))
def test_scale_does_not_matter_and_rows_are_independent(scores, scale):
    alone = float(kernels.drift_error(scores))
    together = kernels.drift_error(torch.stack([scores, scale * scores, torch.ones_like(scores)]))
    assert alone >= 0
    assert together.tolist() == pytest.approx([alone, alone, 0], abs=1e-9)


def test_unknown_weights_are_refused():
    with pytest.raises(ValueError, match="cubic"):
        kernels.drift_error([1, 2], "cubic")


def test_anchored_similarity_is_the_cosine_to_the_first_chunk():
    angles = torch.tensor([0, 60, 90, 180.0]).deg2rad()
    features = torch.stack([angles.cos(), angles.sin()], -1)[:, None] * torch.tensor([[1], [7]])
    assert kernels.anchored_similarity(features).tolist() == pytest.approx([1, 0.5, 0, 0], abs=1e-6)
