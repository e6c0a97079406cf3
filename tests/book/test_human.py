import numpy as np
import pandas as pd
import pytest

from kinemetric.book import fetv, human
from kinemetric.book import videobench_alignment as videobench
from support import reference
from support.book import ROOT


def released(name):
    table = pd.read_csv(reference.FOLDER / f"videobench/{name}.csv").query("ratings == 'released'")
    return table.assign(metric="videobench." + table["metric_id"])


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    """The coefficients themselves do not depend on them."""
    monkeypatch.setattr("kinemetric.stats.intervals.RESAMPLES", 20)


def test_fetvs_ten_published_coefficients_come_back():
    table = reference.reachable(fetv.metric_table).query("videos == 'all'")
    ours = table.pivot(index="metric", columns="statistic", values="value")
    theirs = pd.read_csv(ROOT / "data/published/fetv_alignment_correlation.csv", index_col="metric")
    columns = ["kendall_tau_c", "spearman"]
    assert ours.loc[theirs.index, columns].round(3).equals(theirs[columns])
    assert set(table["n"]) == {3017}
    assert ours["krippendorff_alpha_interval"]["human"] == pytest.approx(0.674, abs=5e-4)


def test_video_benchs_alignment_equals_the_reference():
    ours = reference.reachable(videobench.alignment).set_index(["metric", "scorer", "statistic"])
    theirs = released("judge_alignment").set_index(["metric", "scorer"]).select_dtypes("number")
    expected = theirs.stack().dropna()
    assert len(ours) == len(expected) == 155
    assert ours["value"][expected.index].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-4)


def test_video_benchs_rater_agreement_equals_the_reference():
    ours = reference.reachable(videobench.agreement).set_index("metric").drop(columns="source")
    theirs = released("rater_agreement").set_index("metric").loc[ours.index, ours.columns]
    assert ours.to_numpy() == pytest.approx(theirs.to_numpy(), abs=1e-4)


def test_seven_points_need_the_textbooks_critical_value():
    assert human.chance_of(np.array([0.786, 0.75, -1]), 7) == pytest.approx(
        [0.048, 0.066, 2 / 5040], abs=1e-3
    )
