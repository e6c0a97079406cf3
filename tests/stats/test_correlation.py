import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kinemetric.stats.agreement import alpha, human_ceiling, krippendorff_alpha
from kinemetric.stats.correlation import coefficients, column_coefficients
from support.scores import scipys

N = np.nan
# Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011): 4 observers and 12 units.
EXAMPLE = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, N, N, N],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, N, 3],
        [N, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, N],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, N],
    ]
)


@given(st.integers(0, 10**6), st.integers(8, 80), st.integers(0, 3), st.integers(0, 3))
def test_counted_points_give_scipys_coefficients_of_repeated_ones(seed, n, x_digits, y_digits):
    generator = np.random.default_rng(seed)
    x = generator.normal(0, 3, n).round(x_digits)
    y = (x + generator.normal(0, 3, n)).round(y_digits)
    times = generator.multinomial(2 * n, np.ones(n) / n, 2)
    for found, counts in zip(coefficients(x, y, times.astype(float)).T, times, strict=True):
        a, b = x.repeat(counts), y.repeat(counts)
        assert found == pytest.approx(scipys(a, b))
        assert column_coefficients(a[:, None], b[:, None])[:, 0] == pytest.approx(scipys(a, b))


def test_what_does_not_vary_has_no_coefficient():
    flat, rising = np.full(7, 0.1), np.arange(7.0)
    assert np.isnan(coefficients(flat, rising)).all()
    assert np.isnan(column_coefficients(rising[:, None], flat[:, None])).all()
    assert np.isnan([krippendorff_alpha([flat, flat]), krippendorff_alpha([rising])]).all()


def test_alpha_meets_krippendorffs_example_with_missing_ratings():
    assert krippendorff_alpha(EXAMPLE, "interval") == pytest.approx(0.849, abs=5e-4)
    assert krippendorff_alpha(EXAMPLE, "ordinal") == pytest.approx(0.815, abs=5e-4)


@pytest.mark.parametrize("level", ["interval", "ordinal"])
def test_a_resamples_alpha_is_that_of_the_repeated_videos(level):
    times = np.random.default_rng(0).integers(4, size=12)
    videos = np.nonzero(given := ~np.isnan(EXAMPLE))[1]
    found = alpha(EXAMPLE[given], videos, times[None, videos].astype(float), level)
    assert found == pytest.approx(krippendorff_alpha(EXAMPLE.repeat(times, 1), level))


def test_the_ceiling_sets_each_rater_against_the_others():
    table = np.random.default_rng(0).integers(1, 4, (3, 40)) + np.arange(40.0) // 15
    raters, videos = np.indices(table.shape).reshape(2, -1)
    wanted = [stats.spearmanr(table[r], np.delete(table, r, 0).mean(0))[0] for r in range(3)]
    found = human_ceiling(table.ravel(), videos, raters, np.ones((1, 120)))
    assert found[0, 0] == pytest.approx(np.mean(wanted))
