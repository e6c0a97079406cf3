import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import kinemetric
from kinemetric import SetupError, compare
from support.browser import offline_page
from support.reference import unreachable
from support.scores import scores, simulated

FLICKER = "vbench.temporal_flickering"
STORED = Path(__file__).parents[2] / "data/results/laptop/chronomagic/generators"
NAMES = ["a_b & 50%", "<script>alert(1)</script>", "=1+1 | *x* $y$ [z](u)", "[1]\n\\end{x} #~^"]


def three_metrics(names, prompts=12):
    values = simulated(np.random.default_rng(0), np.arange(len(names)), prompts, each=2)
    by_model = dict(zip(names, values, strict=True))
    metrics = [FLICKER, "vde.subject", "<script>_%\n&"]
    return pd.concat(scores(by_model, name, signature="chunks:10") for name in metrics)


def test_scored_videos_are_compared_and_nothing_is_overwritten(command, runs, tmp_path):
    run = tmp_path / "run"
    result = kinemetric.score(runs, FLICKER, out=run)
    before = {path: path.read_bytes() for path in run.iterdir()}
    status, text = command("compare", run, "--out", run, "--leaderboard", "vbench")
    assert status == 0
    assert "2 prompts, where the benchmark has 75" in text
    assert before == {path: path.read_bytes() for path in before}
    gap = pd.read_csv(run / "pairs.csv")["difference"].item()
    assert gap == pytest.approx(np.ptp(result.summary["value"]))
    assert (run / "intervals.png").read_bytes().startswith(b"\x89PNG")
    status, text = command("compare", run, "--out", run)
    assert (status, "--overwrite" in text) == (2, True)
    status, text = command("compare", run, "--out", run, "--overwrite", "--plots", "none")
    left = {"comparison.md", "models.csv", "models.tex", "pairs.csv", "pairs.tex", "ranks.tex"}
    assert {path.name for path in run.glob("[!.]*") if path not in before} == left
    text = command("compare", run / "scores.csv", "--format", "csv")[1]
    assert pd.read_csv(io.StringIO(text), nrows=1)["difference"].item() == pytest.approx(gap)


def test_a_stored_run_keeps_its_values_its_harmonic_mean_and_its_untested_set():
    stored, found = kinemetric.load(STORED), compare(STORED)
    keys, figures = ["metric", "model"], ["value", "ci_low", "ci_high", "n"]
    ours, theirs = (t.set_index(keys).sort_index()[figures] for t in (found.models, stored.summary))
    np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    pd.testing.assert_frame_equal(compare(stored).pairs, found.pairs)
    own = stored.scores[stored.scores["metric"] == "chronomagic.chscore~dis"]
    means = own.groupby("model")["value"].agg(stats.hmean)
    for row in found.pairs[found.pairs["metric"] == "chronomagic.chscore~dis"].itertuples():
        assert row.difference == pytest.approx(means[row.model] - means[row.other])
    sets = found.models[found.models["metric"].str.contains("fvd")]
    assert sets[["rank_best", "rank_worst"]].to_numpy().tolist() == [[1, 4]] * 4
    assert not found.pairs["metric"].str.contains("fvd").any()
    assert "cannot be tested" in repr(found)


def test_only_shared_prompts_count_with_their_weights():
    table = scores({"a": [[1, 5], [2, 2], [100, 100]], "b": [[2, 2], [0, 0]]}, weight=1.0)
    table.loc[1, "weight"] = 3
    row = compare(table).pairs.iloc[0]
    assert (row.model, row.prompts, row.win_rate) == ("a", 2, 1)
    assert row.difference == pytest.approx(2)  # (1 + 3 * 5) / 4 - 2 on one prompt, and 2 - 0
    assert "rest on different prompts" in repr(compare(table))
    apart = compare(table.assign(prompt=table["prompt"] + table["model"]))
    assert "share no prompt" in repr(apart)
    assert apart.models["rank_worst"].tolist() == [2, 2]


def test_ranks_and_wins_follow_the_direction_which_is_stated_if_assumed():
    base = np.random.default_rng(0).normal(size=40)
    table = scores({"a": base + 5, "b": base, "c": base + np.tile([-0.1, 0.1, 0, 0.01], 10)})
    up, down = compare(table), compare(table, lower_is_better="m")
    columns = ["rank", "rank_best", "rank_worst", "win_rate"]
    assert up.models[columns].to_numpy().tolist() == [
        [1, 1, 1, 1],
        [3, 2, 3, 3 / 16],
        [2, 2, 3, 5 / 16],
    ]
    assert down.models["rank_best"].tolist() == [3, 1, 1]
    assert (down.pairs["difference"] < 0).all()
    assert ["assumed" in repr(each) for each in (up, down)] == [True, False]


def test_the_order_of_rows_changes_nothing():
    table = three_metrics("ab", prompts=20)
    a, b = (
        compare(each).pairs.sort_values("metric", ignore_index=True)
        for each in (table, table.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(a, b)


def test_unlike_signatures_stay_apart_and_the_part_is_named():
    a, b = (
        scores({model: [1, 2, 3]}, "vde.subject", signature=f"chunks:{chunks}|revision:1")
        for model, chunks in (("a", 10), ("b", 5))
    )
    found = compare([a, b])
    assert found.pairs.empty
    assert found.models["metric"].tolist() == ["vde.subject (chunks:10)", "vde.subject (chunks:5)"]
    assert "vde.subject differ in chunks, so" in repr(found)
    assert "(no signature)" in repr(compare([a, b.drop(columns="signature")]))


def test_equal_names_in_two_runs_merge_only_on_request():
    runs = {"old": scores({"ours": [1, 2]}), "new": scores({"ours": [3, 5]})}
    assert compare(runs).pairs[["model", "other"]].iloc[0].tolist() == ["ours (new)", "ours (old)"]
    with pytest.raises(SetupError, match="ours has two values of m"):
        compare(runs, merge=True)
    runs["new"]["metric"] = "other"
    assert compare(runs, merge=True).models["model"].tolist() == ["ours", "ours"]


@pytest.mark.parametrize("quick_from", [0, 10**6])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, monkeypatch, quick_from):
    monkeypatch.setattr("kinemetric.results.records.QUICK_FROM_BYTES", quick_from)
    clean = "model,video,metric,value\na,1.mp4,m,0.5\na,2.mp4,m,2\na,3,m,\nb,1,m,1\nb,2,m,-1\n"
    saved = (
        "\ufeffMy scores;;;\r\n Value ;VIDEO;Model;Metric\r\n0,5;x\\a\\1.MP4;a;m\r\n"
        "2,000;x\\a\\2.gif;a;m\r\n;;;\r\nN/A;3;a;m\r\n1;b/1;b;m\r\n-1,0;b/2;b;m"
    )
    found = []
    for name, text in {"clean.csv": clean, "saved.CSV": saved}.items():
        (tmp_path / name).write_bytes(text.encode())
        found.append(repr(compare(tmp_path / name)))
    assert found[0] == found[1]
    assert "2 of 3" in found[0]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ("model,video,value\na,1,2", [], "t.csv: it has no metric"),
        ("model,video,metric,value\n,1,m,2\na,2,m,2", [], "t.csv: line 2 has no model"),
        ("model,video,metric,value\na,1,m,good", [], "t.csv: line 2: value 'good' is not a"),
        ("model,video,metric,value\na,1,m,inf", [], "t.csv: line 2: value is infinite"),
        ("model,video,metric,value\na,1,m,1\nA,2,m,1", [], "the models a and A"),
        ("model;video;metric;value\na;1;m;1,234", [], "can be read two ways"),
        ("model,video,metric,value\na,1,chronomagic.chscore,0", [], "must be above 0"),
        ("model,video,metric,value\na,1,m,1\na,1,m,2", [], "t.csv: a has two values"),
        ("model,video,metric,value\na,1,m,1", ["-m", "n"], "no metric n. They have m"),
        ("model,video,metric,value\na,1,m,1", ["--model", "b"], "no model b"),
        ("model,video,metric,value\na,1,m,1", ["--leaderboard", "vbench"], "none of vbench's"),
        ("model,video,metric,value\na,1,m,1", ["--leaderboard", "x"], "no leaderboard x"),
    ],
)
def test_bad_input_is_refused_with_its_cause(command, tmp_path, monkeypatch, rows, options, cause):
    monkeypatch.setattr("kinemetric.results.records.QUICK_FROM_BYTES", 0)
    (tmp_path / "t.csv").write_text(rows)
    status, text = command("compare", tmp_path / "t.csv", *options)
    assert status == 2
    assert cause in text


@pytest.fixture(scope="module")
def hostile():
    table = three_metrics(NAMES)
    table["prompt"] += NAMES[1]
    comparison = compare(table, leaderboards="vbench,lvbench", any_prompts=True)
    ratings = table[table["metric"] == FLICKER].assign(
        question=NAMES[1], rating=lambda t: t["value"]
    )
    ratings = pd.concat(ratings.assign(rater=r, seconds=s) for s, r in enumerate(NAMES[:3]))
    ratings.loc[ratings["seconds"] == 0, "seconds"] = 9
    return comparison, kinemetric.correlate(table, ratings, "vde", min_seconds=2)


def test_the_latex_compiles(hostile, tmp_path):
    program = shutil.which("pdflatex") or unreachable("pdflatex on PATH")
    tables = "\n".join(each.to_latex() for each in hostile)
    for wanted in (r"{a\_b \& 50\%} & ", r"\textbf{", r"$\uparrow$", r"$\downarrow$", r"\toprule"):
        assert wanted in tables
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    document = preamble + tables + r"\end{document}"
    (tmp_path / "paper.tex").write_text(document, encoding="utf-8")
    line = [program, "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert (tmp_path / "paper.pdf").exists()


def test_names_stay_text_in_a_notebook_and_in_markdown(hostile):
    markdown = MarkdownIt("commonmark", {"html": True}).enable("table")
    with offline_page() as (page, problems):
        for each in hostile:
            for html in (each._repr_html_(), markdown.render(each.to_markdown())):
                page.set_content(html)
                assert page.locator("script, a, em").count() == 0
                cells = [cell.strip() for cell in page.locator("th, td").all_inner_texts()]
                assert set(NAMES[:3]) <= set(cells)
    assert not problems


def test_plots_and_csv_hold_the_values_under_the_names_as_typed(hostile, tmp_path):
    comparison = hostile[0]
    comparison.save(tmp_path, plots="svg")
    assert "'=1+1" in (tmp_path / "pairs.csv").read_text()
    assert "<script>" not in (tmp_path / "radar.svg").read_text()
    panel = comparison.interval_plot().axes[0]
    assert [label.get_text() for label in panel.get_yticklabels()] == NAMES
    own = comparison.models[comparison.models["metric"] == FLICKER]
    ends = [segment[:, 0] for segment in panel.collections[0].get_segments()]
    np.testing.assert_allclose(ends, 100 * own[["ci_low", "ci_high"]])
    # The last model scores highest, which on the second axis is worst.
    assert comparison.radar_plot().axes[0].lines[-1].get_ydata().tolist() == [1, 0.25, 1, 1]


@pytest.mark.slow
def test_compare_calls_equal_models_different_at_most_6_percent_of_the_time():
    generator, alarms = np.random.default_rng(0), []
    for seed in range(2000):
        table = pd.concat(
            scores(dict(zip("ab", simulated(generator, [0, 0], 75, 3), strict=True)), metric)
            for metric in "xy"
        )
        alarms.append(compare(table, seed=seed).models["rank_best"].max() > 1)
    assert 0.03 < np.mean(alarms) <= 0.06


def test_a_model_that_loses_on_every_prompt_does_not_win_by_its_mix_of_them():
    level = np.repeat([[0.0], [10.0]], 20, 0).repeat(5, 1)
    table = scores({"a": level, "b": level + 0.5})
    spare = table["video"].str.contains(r"-[34]\.") & (
        (table["model"] == "a") == (table["value"] < 5)
    )
    result = compare(table[~spare])
    (pair,) = result.pairs.itertuples()
    assert (pair.model, pair.difference, pair.win_rate) == ("b", pytest.approx(0.5), 1)
    assert result.models["rank"].between(*result.models[["rank_best", "rank_worst"]].T.values).all()
    assert "unequal numbers of videos" in repr(result)


def test_overwriting_spares_the_input_and_files_that_it_did_not_write(tmp_path):
    table = scores({"a": [1, 2, 3], "PixArt-\u03b1": [2, 3, 5]})
    table.to_csv(tmp_path / "models.csv", index=False)
    with pytest.raises(SetupError, match="is an input"):
        compare(tmp_path / "models.csv", out=tmp_path, overwrite=True)
    (tmp_path / "radar.pdf").write_text("mine")
    for plots in ("svg", "none"):
        compare(table, out=tmp_path, overwrite=True, plots=plots)
    assert [path.name for path in tmp_path.glob("*.[ps][dv][fg]")] == ["radar.pdf"]
    assert r"PixArt-$\alpha$" in (tmp_path / "models.tex").read_text()


def test_a_failure_in_capitals_a_scaled_value_and_a_twice_named_video_are_noticed():
    table = scores({"a": [1, 2, 30]}, status=["ok", "OK", "FAILED"])
    assert compare(table).models["value"].item() == 1.5
    assert "from 0 to 1" in repr(compare(table.assign(metric="vbench.temporal_flickering")))
    with pytest.raises(SetupError, match="two values"):
        compare([table, table.assign(video=table["video"].str[:-4])], merge=True)


def test_prompts_that_told_two_harmonic_means_apart_are_about_enough():
    losses = np.random.default_rng(0).lognormal(0, 1, 18)
    table = scores({"a": 1 / losses, "b": 0.1 / losses[::-1]}, "chronomagic.chscore")
    (pair,) = compare(table).pairs.itertuples()
    assert pair.p_value < 0.001
    assert pair.prompts_needed <= 18
