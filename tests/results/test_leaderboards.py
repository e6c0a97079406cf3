import numpy as np
import pandas as pd
import pytest

from kinemetric import Edit, compare, score
from kinemetric.results.leaderboards import BOARDS, PUBLISHED, published
from kinemetric.results.tables import Tables, make_table
from kinemetric.suites.metric import Options
from kinemetric.suites.registry import METRICS
from support.judge import graded
from support.scores import scores

CHSCORE, COLOUR = "chronomagic.chscore_leaderboard", "videobench.color_consistency"
JUDGED, OLDER = (METRICS[m].signature(Options()) for m in (COLOUR, "chronomagic.gpt4o_mtscore"))


def ours(metric, value, prompts, signature=None, **options):
    signature = METRICS[metric].signature(Options(**options)) if signature is None else signature
    return scores({"ours": np.full(prompts, value)}, metric, signature=signature)


def own_rows(runs, board, **options):
    table = compare(runs, leaderboards=board, merge=True, **options).leaderboards[board]
    return table[table["origin"] == "measured"].set_index("metric")


@pytest.mark.parametrize("name", BOARDS)
def test_every_column_of_every_board_has_published_values(name):
    table = published(BOARDS[name])
    assert set(table["metric"]) == set(BOARDS[name].sizes)
    assert not table.duplicated(["model", "metric"]).any()


def test_a_copy_of_a_video_bench_row_ties_with_it_at_its_published_mean_rank():
    paper = pd.read_csv(PUBLISHED / "videobench_leaderboard.csv", index_col="model")
    runs = [
        ours(metric, paper.loc["PiKa-Beta", metric.partition(".")[2]], size)
        for metric, size in BOARDS["videobench"].sizes.items()
    ]
    ranks = (
        compare(runs, merge=True).leaderboards["videobench"].groupby("model")["mean_rank"].first()
    )
    assert ranks["ours (measured)"] == ranks["PiKa-Beta"]
    for model in ("PiKa-Beta", "Gen3"):
        assert ranks[model] == pytest.approx(paper.loc[model, "overall_avg_rank"], abs=0.005)


def test_only_comparable_columns_are_ranked_or_set_in_bold():
    runs = [
        ours(CHSCORE, 100, 150),
        ours("chronomagic.mtscore", 0.999, 150, "metric:chronomagic.mtscore"),
        ours("chronomagic.umtscore~clip_b32", 0.321, 150),
    ]
    found = compare(runs, merge=True)
    assert list(found.leaderboards) == ["chronomagic-150"]
    rows = own_rows(runs, "chronomagic-150")
    # Gen-2 and Allegro have higher CHScores.
    assert rows["rank"].dropna().to_dict() == {CHSCORE: 3}
    assert set(rows["mean_rank"]) == {3}
    assert np.isnan(rows.loc["chronomagic.umtscore", "value"])
    board = found.to_markdown().partition("## Leaderboard")[2]
    assert "mtscore (not comparable)" in board
    assert "| 0.999" in board
    assert "**125.25**" in board
    assert "a portable network" in board


@pytest.mark.parametrize(
    ("board", "run", "cause"),
    [
        ("videobench", ours(COLOUR, 2, 85, JUDGED), ""),
        ("videobench", ours(COLOUR, 2, 85, JUDGED.replace("official", "own")), "rubric is own"),
        ("videobench", ours(COLOUR, 2, 85, JUDGED.replace("mini", "x")), "questioner is gpt-4o-x"),
        ("videobench", ours(COLOUR, 2, 85, JUDGED.replace("chain", "x")), "procedure is x"),
        ("videobench", ours(COLOUR, 2, 85, OLDER), "judge is gpt-4o-2024-05-13"),
        ("chronomagic-150", ours("chronomagic.gpt4o_mtscore", 2, 150, OLDER), ""),
        ("chronomagic-150", ours("chronomagic.gpt4o_mtscore", 2, 150, JUDGED), "judge is"),
        ("chronomagic-1649", ours(CHSCORE, 50, 1649), ""),
        ("chronomagic-1649", ours(CHSCORE, 50, 150), "150 prompts, where the benchmark has 1649"),
        ("chronomagic-150", ours(CHSCORE, 50, 150, size=256), "size is 256"),
        ("chronomagic-150", ours(CHSCORE, 50, 150, grid_size=10), "grid_size is 10"),
        ("chronomagic-150", ours("chronomagic.chscore", 50, 150), "a harmonic mean"),
        ("lvbench", ours("vde.subject", 0.1, 200), ""),
        ("lvbench", ours("vde.subject", 0.1, 200, chunks=5), "chunks is 5"),
        ("five", ours("editing.psnr", 20, 419), "protocol is 65f"),
        ("five", ours("editing.psnr", 20, 419, protocol="five"), "not named by edit type"),
        ("vbench", ours("vbench.subject_consistency", 0.9, 72), ""),
        ("vbench", ours("vbench.temporal_flickering", 0.9, 75), "static filter"),
        ("vbench", ours("vbench.subject_consistency", 0.9, 72, ""), "no signature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_is_comparable_only_under_the_papers_settings(board, run, cause):
    row = own_rows(run, board).iloc[0]
    assert cause in row["reason"]
    assert (row["comparable"], np.isnan(row["mean_rank"])) == (
        ("no", True) if cause else ("yes", False)
    )


def test_any_prompts_ranks_on_the_published_scale_with_a_caveat():
    run = ours("vbench.motion_smoothness", 0.9912, 4)
    paper = pd.read_csv(PUBLISHED / "vbench_t2v_scores.csv")["motion_smoothness"]
    assert own_rows(run, "vbench", any_prompts=True)["rank"].item() == 1 + (paper > 99.12).sum()
    assert "That is not checked" in repr(compare(run, any_prompts=True))


def test_fives_value_is_the_mean_of_the_edit_types():
    run = ours("editing.psnr", 20.0, 419, protocol="five")
    run["video"] = [f"edit{1 + (row < 9)}/{row}" for row in range(419)]
    run.loc[:8, "value"] = 40
    assert own_rows(run, "five")[["value", "rank"]].iloc[0].tolist() == [30, 1]


@pytest.mark.parametrize(
    ("n", "reference", "verdict"), [(450, 150, "yes"), (90, 150, "no"), (150, 1649, "no")]
)
def test_umt_fvd_needs_the_papers_reference_and_number_of_videos(n, reference, verdict):
    name, signature = "chronomagic.umt_fvd", f"reference:{reference}"
    summary = make_table("summary", [("ours", name, 200, np.nan, np.nan, n, 0, signature)])
    facts = {name: {**METRICS[name].display(Options()), "signature": signature}}
    others = {
        table: make_table(table, [])
        for table in ("scores", "chunks", "terms", "judgements", "curves")
    }
    run = Tables(summary=summary, run={"metrics": facts}, **others)
    assert own_rows(run, "chronomagic-150", any_prompts=True)["comparable"].item() == verdict


def test_another_judges_grade_is_marked_everywhere_and_not_set_under_the_published_heading(server):
    videos = {model: Edit(graded(grade), prompt="p") for model, grade in {"a": 1, "b": 3}.items()}
    result = score(videos, COLOUR, fps=8, networks="portable", judge="other")
    compared = compare(result, leaderboards="videobench", any_prompts=True)
    own = compared.leaderboards["videobench"].query("origin == 'measured'")
    assert own["value"].isna().all()
    assert "judge is other" in own["reason"].iloc[0]
    assert all("~other" in str(compared.sheets()[name].header) for name in ("models", "ranks"))
