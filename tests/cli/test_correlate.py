import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kinemetric import SetupError, correlate
from kinemetric.stats.agreement import krippendorff_alpha
from support.scores import scipys, scores, simulated

TRUTH = dict(zip("abcd", simulated(np.random.default_rng(0), [0, 0.2, 0.4, 1], 15, 2), strict=True))
RUN = scores(TRUTH)


def rated(run=RUN, raters="xyz"):
    noise = np.random.default_rng(1).normal(3, 0.8, (len(raters), len(run)))
    return pd.concat(
        [
            run[["model", "video"]].assign(
                rater=rater, question="q", rating=(run["value"] + own).round().clip(1, 5)
            )
            for rater, own in zip(raters, noise, strict=True)
        ],
        ignore_index=True,
    )


def rows(result, metric="m", level="video"):
    table = result.correlation
    return table[(table["metric"] == metric) & (table["level"] == level)]


def test_the_command_gives_scipys_coefficients(command, tmp_path):
    ratings = rated().drop([3, 130, 250])
    RUN.to_csv(tmp_path / "scores.csv", index=False)
    ratings.to_csv(tmp_path / "ratings.csv", index=False, sep=";", decimal=",")
    line = [
        "correlate",
        tmp_path / "scores.csv",
        "--ratings",
        tmp_path / "ratings.csv",
        "--out",
        tmp_path,
    ]
    status, text = command(*line)
    assert (status, "Kendall tau-c" in text) == (0, True)
    table = pd.read_csv(tmp_path / "correlation.csv")
    assert ",".join(table) == "metric,question,level,statistic,value,ci_low,ci_high,n"
    found = table.groupby(["metric", "level"])["value"].agg(list)
    videos = RUN.join(ratings.groupby(["model", "video"])["rating"].mean(), on=["model", "video"])
    models = videos.groupby("model")[["value", "rating"]].mean()
    assert found["m", "video"] == pytest.approx(scipys(videos["value"], videos["rating"]))
    assert found["m", "model"] == pytest.approx(scipys(models["value"], models["rating"]))
    wide = ratings.pivot(index="rater", columns=["model", "video"], values="rating")
    assert found["human", "rater"] == pytest.approx(
        [krippendorff_alpha(wide, level) for level in ("interval", "ordinal")]
    )
    assert command(*line)[0] == 2
    assert command(*line, "--overwrite")[0] == 0


def test_intervals_resample_prompts_as_scipy_would():
    run = scores({"a": np.random.default_rng(2).normal(size=150)})
    ratings = rated(run, "x")
    wanted = stats.bootstrap(
        (run["value"], ratings["rating"]),
        lambda x, y, axis: stats.pearsonr(x, y, axis=axis)[0],
        paired=True,
        method="percentile",
        rng=0,
    ).confidence_interval
    # Copies of a prompt's video add nothing.
    copies = [
        pd.concat(t.assign(video=f"{i}/" + t["video"]) for i in range(4)) for t in (run, ratings)
    ]
    pearson = rows(correlate(*copies)).iloc[-1]
    assert (pearson.ci_low, pearson.ci_high) == pytest.approx(tuple(wanted), abs=0.012)


def test_a_models_value_is_its_metrics_own_aggregate_and_one_prompt_has_no_interval():
    run = scores({"a": [[1, 100]], "b": [[3, 3]], "c": [[5, 6]]}, "chronomagic.chscore")
    ratings = run.assign(rater="x", question="q", rating=[1, 1, 2, 2, 3, 3])
    result = correlate(run, ratings)
    assert rows(result, "chronomagic.chscore", "model")["value"].iloc[0] == pytest.approx(1)
    assert result.correlation["ci_low"].isna().all()


def test_win_ratios_count_a_tie_as_half():
    run = scores({"a": [3, 3], "b": [2, 3], "c": [2, 9]})
    choices = pd.DataFrame(
        [
            ("a", "b", 0, 1),
            ("c", "a", 0, 0),
            ("b", "c", 0, 0.5),
            ("b", "a", 1, 1),
            ("a", "c", 1, 0.5),
        ],
        columns=["model", "other_model", "video", "rating"],
    ).assign(video=lambda t: t["video"].astype(str) + "-0", rater="x", question="q")
    # A second rater who saw each pair the other way round, and agrees.
    mirrored = choices.assign(model=choices["other_model"], other_model=choices["model"], rater="y")
    ratings = pd.concat([choices, mirrored.assign(rating=1 - choices["rating"])])
    result = correlate(run, ratings)
    human, metric = [2.5 / 4, 1.5 / 3, 1 / 3], np.array([2.5 / 4, 1 / 3, 1.5 / 3])
    assert result.win_ratios["human_value"].tolist() == pytest.approx(human)
    assert result.win_ratios["value"].tolist() == pytest.approx(metric)
    assert result.win_ratios["n"].tolist() == [8, 6, 6]
    assert rows(result, "human", "rater")["value"].tolist() == [1, 1]
    flipped = correlate(run, ratings, lower_is_better="m")
    assert flipped.win_ratios["value"].tolist() == pytest.approx(1 - metric)
    assert rows(flipped, level="win_ratio")["value"].tolist() == pytest.approx(
        scipys(-metric, human)
    )


def test_ratings_imply_choices_within_a_prompt():
    run = scores({"a": [1, 1], "b": [2, 2], "c": [3, 3]})
    found = correlate(run, run.assign(rater="x", question="q", rating=[5, 1, 4, 1, 3, 2]))
    assert found.win_ratios["human_value"].tolist() == [2.5 / 4, 1.5 / 4, 2 / 4]
    assert found.win_ratios["value"].tolist() == [0, 0.5, 1]


def test_the_filters_say_whom_they_removed():
    run = RUN[:8]
    answers = {
        "kept": ([1, 5, 1, 5, 2, 3, 4, 3], 600, "1"),
        "quick": ([2] * 8, 599, "2"),
        "extreme": ([1, 5, 1, 5, 1, 3, 4, 3], 900, "3"),
        "twin": ([3] * 8, 900, "1"),
    }
    ratings = pd.concat(
        run.assign(rater=rater, question="q", rating=given, seconds=seconds, ip=ip)
        for rater, (given, seconds, ip) in answers.items()
    )
    ratings = pd.concat([ratings, ratings[:1].assign(rating=3)])
    result = correlate(run, ratings, drop_duplicates=True, min_seconds=600, max_extreme=0.5)
    assert result.removed.to_numpy().tolist() == [
        ["kept", "repeats an earlier rating", 1],
        ["twin", "has an earlier rater's ip", 8],
        ["quick", "took under 600 s", 8],
        ["extreme", "over 50% of ratings are 1 or 5", 8],
    ]
    assert rows(result)["value"].tolist() == pytest.approx(scipys(run["value"], answers["kept"][0]))
    timed = ratings[:16].assign(seconds=[70, 80] * 4 + [70, 79] * 4)
    assert correlate(run, timed, min_seconds=600).removed["rater"].tolist() == ["quick"]


def test_videos_match_by_path_and_what_is_left_out_is_counted():
    run, ratings = RUN[RUN["model"] < "c"].copy(), rated(raters="x")
    run.loc[0, "value"], ratings.loc[1, "rating"] = np.nan, np.nan
    by_path = ratings.assign(video="C:\\study\\" + ratings["model"] + "\\" + ratings["video"])
    result = correlate(run, by_path.drop(columns="model"))
    pd.testing.assert_frame_equal(result.correlation, correlate(run, ratings).correlation)
    assert set(rows(result)["n"]) == {58}
    for note in ("Empty ratings, left out: 1", "no score, left out: 60", "of its rows: 1"):
        assert note in repr(result)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda t: t.drop(columns="model"), {}, "4 scored videos are named 0-0.mp4. Add a column"),
        (lambda t: t.drop(columns="rater"), {}, "it has no rater"),
        (lambda t: t.assign(model="e" + t["model"]), {}, "no rated video"),
        (lambda t: t.assign(question=["q.", *["q"] * (len(t) - 1)]), {}, "Spell them alike"),
        (lambda t: t.assign(rater="x"), {}, "row 120 repeats"),
        (lambda t: t.assign(other_model="d"), {}, "takes 1, 0.5 or 0"),
        (lambda t: t, {"min_seconds": 600}, "has no seconds"),
        (lambda t: t.assign(seconds=5), {"min_seconds": 600}, "removed every rater"),
        (lambda t: t.assign(rating=7), {"max_extreme": 0.5}, "outside 1 to 5"),
    ],
)
def test_unclear_ratings_are_refused_with_their_cause(change, options, cause):
    with pytest.raises(SetupError, match=cause):
        correlate(RUN, change(rated()), **options)


def test_choices_agree_alike_in_any_order_of_the_scores_and_under_any_form_of_name():
    rows_ = [
        (f"{model}/{n}-0.mp4", other, rater, "q", float((n + (rater == "x")) % 5 > 0))
        for model, other in ("ab", "ac", "bc")
        for n in range(10)
        for rater in "xyz"
    ]
    choices = pd.DataFrame(rows_, columns=["video", "other_model", "rater", "question", "rating"])
    turned = pd.concat([RUN[RUN["model"] == model] for model in "bac"])
    first, second = (rows(correlate(run, choices), "human", "rater") for run in (RUN, turned))
    assert list(first["value"]) == pytest.approx(list(second["value"]))
    assert first["value"].iloc[0] > 0


def test_placeholders_and_skipped_questions_remove_no_rater():
    ratings = rated().assign(account="N/A", other_model="NA", seconds=lambda r: 5 + r.index % 2 / 9)
    ratings.loc[:9, "rating"] = np.nan
    assert correlate(RUN, ratings, drop_duplicates=True, min_seconds=600).removed.empty
