from pathlib import Path

import pandas as pd
import papermill
import pytest

from kinemetric.book import videobench_paper as paper
from kinemetric.suites.videobench import prompts as suite
from support import chronomagic, reference
from support.book import ROOT, html_outputs
from support.judge import graded
from support.videos import write_video


def run(notebook, **parameters):
    parameters = {"rubric": "portable", **parameters}
    papermill.execute_notebook(
        f"notebooks/{notebook}.ipynb", "run.ipynb", parameters, progress_bar=False
    )
    return html_outputs("run.ipynb")


def test_the_recomputed_leaderboard_has_the_reference_means():
    ours = reference.reachable(paper.leaderboard).set_index(["metric", "model"])
    expected = pd.read_csv(reference.FOLDER / "videobench/model_means.csv")
    cells = ours.loc[
        list(zip("videobench." + expected["metric_id"], expected["model_id"], strict=True))
    ]
    assert len(cells) == 63
    assert list(cells["value"]) == pytest.approx(list(expected["judge_mean"]), abs=5.1e-5)
    assert list(cells["n"]) == list(expected["videos"])
    assert ((cells["ci_low"] < cells["value"]) & (cells["value"] < cells["ci_high"])).all()


def test_the_printed_scores_give_the_printed_ranks():
    printed = pd.read_csv(ROOT / "data/published/videobench_leaderboard.csv").assign(draw=0)
    printed = printed.set_index(["draw", "model_id"]).select_dtypes("number")
    ranks = paper.average_ranks(printed.add_prefix("videobench."))
    assert ranks.to_numpy() == pytest.approx(printed[list(paper.RANKS)].to_numpy(), abs=0.01)


@pytest.mark.notebook
def test_the_notebook_spends_only_when_a_judge_is_named(clone, server):
    prompts = reference.reachable(suite.suite_prompts)
    for model, grade in {"good": 3, "poor": 1}.items():
        for number, prompt in enumerate(prompts["action"][:2] + prompts[suite.FOLDERS[0]][:2]):
            write_video(clone / model / f"{prompt}_0.mp4", graded(grade, number))
    settings = {"videos": ["good", "poor"], "measure": "videos"}
    assert "gpt-4o-2024-08-06: 36 calls" in run("videobench", **settings)
    assert not server.received
    page = run("videobench", **settings, judge="mine")
    assert server.received == 36 + 16
    table = pd.read_csv("results/videobench/table.csv").set_index("model")
    assert list(table.loc["good", "value"]) == [3] * 6
    assert pd.read_csv("results/videobench/table_ranks.csv")["value"].tolist() == [1, 2]
    assert "~mine" in page
    assert (
        r"Imaging Quality\textasciitilde{}mine" in Path("results/videobench/table.tex").read_text()
    )


@pytest.mark.notebook
def test_a_named_judge_adds_the_fifth_column_to_chronomagics_table(clone, server):
    chronomagic.write_model(clone / "mine", parts=[""], ids=[])
    write_video(clone / "mine/animal_04.mp4", graded(2))
    metrics = ["chronomagic.chscore", "chronomagic.gpt4o_mtscore"]
    run("chronomagic", videos="mine", measure="videos", metrics=metrics, judge="other")
    assert server.received == 1
    assert pd.read_csv("results/chronomagic/table_150.csv")["value"].iloc[-1] == 2
    assert "GPT4o" not in Path("results/chronomagic/table_150_beside_paper.csv").read_text()
