import json
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import psutil
import pytest
import yaml
from nbclient import NotebookClient

from kinemetric.book import build, wan_edit
from kinemetric.engine.cache import Cache
from kinemetric.errors import SetupError
from kinemetric.results.editing_files import by_type
from support import chronomagic, edits
from support.book import ROOT, html_outputs
from support.browser import offline_page
from support.reference import reachable

MOTION = "vde.motion~dis"


def keep_only(chapter):
    """Each of the others takes seconds to draw from its stored results."""
    for path in Path("notebooks").glob("*.ipynb"):
        if path.stem != chapter:
            path.unlink()


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_are_stored_without_outputs(path):
    assert not [cell for cell in json.loads(path.read_text())["cells"] if cell.get("outputs")]


@pytest.mark.notebook
def test_editing_parameters_changes_the_table_and_repeats_no_network_pass(clone, runs):
    """Cell by cell in one kernel, as in JupyterLab."""
    notebook = nbformat.read("notebooks/vde.ipynb", 4)
    tiny = "import pytest; from support import tiny; tiny.install(pytest.MonkeyPatch())"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(tiny))
    (parameters,) = [c for c in notebook.cells if "parameters" in c.metadata.get("tags", [])]
    defaults = f"{parameters.source}\nmeasure = 'videos'\nmetrics = ['vde.subject']\n"
    client = NotebookClient(notebook, resources={"metadata": {"path": "notebooks"}})

    def table(edits):
        parameters.source = defaults + edits
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
        return pd.read_csv("results/vde/table_drift.csv").set_index("model")

    with client.setup_kernel():
        first = table("videos = ['a']")
        measured = {path: path.stat().st_ino for *_, path in Cache().entries()}
        with pytest.raises(Exception, match="Did you mean 'chunks'"):
            table("chunk = 5")
        second = table("videos = ['a', 'b']\nchunks = 5")
    assert "b" not in first.index
    assert "chunks:5" in second["signature"]["b"]
    latex = Path("results/vde/table_drift.tex").read_text()
    assert all(part in latex for part in ("chunks 10", "not comparable", "chunks 5"))
    assert first["value"]["a"] != second["value"]["a"]
    # An entry that was measured again would have been replaced by a new file.
    assert {path: path.stat().st_ino for path in measured} == measured
    assert len(Cache().entries()) == 2 * len(measured)


@pytest.mark.notebook
def test_a_users_model_joins_the_stored_rows_in_one_table(clone, runs):
    parameters = {
        "videos": "a",
        "measure": "videos",
        "metrics": "vde.dynamic",
        "models": ["a", "CausVid"],
    }
    papermill.execute_notebook("notebooks/vde.ipynb", None, parameters, progress_bar=False)
    assert pd.read_csv("results/vde/table_drift.csv")["model"].tolist() == ["CausVid", "a"]
    assert Path("results/vde/table_drift.tex").read_text().count("toprule") == 1


@pytest.mark.notebook
def test_a_misspelt_parameter_stops_papermill(clone):
    with pytest.raises(papermill.PapermillExecutionError, match="no parameter 'chunk'"):
        papermill.execute_notebook("notebooks/vde.ipynb", None, {"chunk": 5}, progress_bar=False)


def test_misspelt_names_stop_reproduce_before_any_notebook_runs(clone):
    (clone / "mine.yaml").write_text("vde: {chunk: 5}")
    for profile, chapter, hint in [
        ("mine.yaml", "vde", "chunks"),
        ("lapto", "vde", "laptop"),
        ("laptop", "vd", "vde"),
    ]:
        with pytest.raises(SetupError, match=f"Did you mean '{hint}'"):
            build.run_chapters(profile, [chapter], [])
    assert not (clone / "book/generated").exists()


@pytest.mark.notebook
def test_a_profile_written_for_one_chapter_leaves_the_others_as_stored(clone):
    (clone / "mine.yaml").write_text(f"metrics: [{MOTION}]\nchunks: 5")
    parameters = build.read_profile("mine.yaml")
    assert [name for name in parameters if "chunks" in parameters[name]] == ["vde"]
    papermill.execute_notebook(
        "notebooks/editing.ipynb", None, parameters["editing"], progress_bar=False
    )
    assert not Cache().entries()


@pytest.mark.notebook
def test_a_profile_with_no_stored_result_shows_the_default_ones(clone, monkeypatch):
    monkeypatch.setenv("KINEMETRIC_MIRROR", str(clone / "empty"))
    parameters = build.read_profile("full")["editing"] | {"metrics": "editing.lpips"}
    papermill.execute_notebook(
        "notebooks/editing.ipynb", "run.ipynb", parameters, progress_bar=False
    )
    assert "laptop profile, not regenerated: needs squeezenet" in html_outputs("run.ipynb")


@pytest.mark.notebook
def test_an_unreachable_input_leaves_one_stored_table_and_the_rest_is_measured(
    clone, runs, monkeypatch
):
    monkeypatch.setenv("KINEMETRIC_MIRROR", str(clone / "empty"))
    (clone / "mine.yaml").write_text(f"metrics: [{MOTION}]\nvde: {{chunks: 5}}")
    stored = {path: path.read_bytes() for path in clone.glob("data/results/**/*.*")}
    keep_only("vde")
    (problem,) = build.run_chapters("mine.yaml", ["vde"], ["a"])
    assert not psutil.Process().children()
    assert problem.startswith("vde/generators: not regenerated: needs static/videos/wan/0014.mp4")
    assert "not regenerated: needs" in html_outputs("book/generated/vde.ipynb")
    for name, model in {"table_drift": "a", "faults_drift": "blur"}.items():
        rows = pd.read_csv(f"data/results/mine/vde/{name}.csv").set_index("model")
        assert "chunks:5" in rows["signature"][model]
    assert {path: path.read_bytes() for path in stored} == stored


@pytest.mark.notebook
def test_the_editing_notebook_gives_a_table_per_data_set(clone, runs):
    edits.package(clone / "package")
    edits.results(clone / "careful", noise=2)
    edits.results(clone / "careless", noise=20)
    (clone / "careless/five_65/1_cat.mp4").unlink()
    (clone / "own.csv").write_text("video,source\n0.mp4,b/0.mp4\n1.mp4,b/1.mp4")
    parameters = {
        "videos": ["careful", "careless", "a"],
        "data_root": "package",
        "manifest": "own.csv",
        "measure": "videos",
        "metrics": ["editing.psnr", "editing.ssim", "editing.mfs"],
    }
    papermill.execute_notebook(
        "notebooks/editing.ipynb", "run.ipynb", parameters, progress_bar=False
    )
    five, vie, own = (
        pd.read_csv(f"results/editing/table_{name}_wide.csv", index_col="method")
        for name in ("five", "vie_reference", "manifest")
    )
    assert five["PSNR n"].to_dict() == {"careful": 3, "careless": 2}
    assert vie["PSNR"]["careful"] > vie["PSNR"]["careless"]
    assert own[["PSNR n", "MFS~dis n"]].loc["a"].tolist() == [0, 2]
    latex = Path("results/editing/table_five.tex").read_text()
    assert all(part in latex for part in ("PSNR $", "2 of 3", "careful: 3"))


def test_wan_edits_means_by_type_are_the_authors():
    cases = reachable(wan_edit.released_cases)
    ours = by_type(cases.drop(columns="type"), cases["type"])
    theirs = pd.read_csv(ROOT / "data/published/editing_five_wan_edit.csv")
    difference = (ours - theirs.pivot(index="model", columns="metric", values="value")).abs()
    assert (len(cases), difference.shape) == (419, (7, 7))
    assert difference.drop(columns="editing.mfs_edit").max(axis=None) < 1e-4
    # Four of the authors' means include a cell of the next column, where MFS-Edit failed.
    assert cases["editing.mfs_edit"].isna().sum() == 4
    assert list(difference["editing.mfs_edit"] > 1e-4) == [True] * 4 + [False] * 2 + [True]


@pytest.mark.notebook
def test_the_full_profile_sets_released_videos_and_a_users_beside_the_paper(clone, monkeypatch):
    """On seeded networks, which the kernel takes up as it starts."""
    (startup := clone / "ipython/profile_default/startup").mkdir(parents=True)
    (startup / "seeded.py").write_text(
        "import pytest; from support import tiny; tiny.install(pytest.MonkeyPatch())"
    )
    monkeypatch.setenv("IPYTHONDIR", str(clone / "ipython"))
    chronomagic.released_copy(clone / "released")
    chronomagic.write_model(clone / "mine", seed=50)
    profile = yaml.safe_load((clone / "profiles/full.yaml").read_text())
    metrics = [f"chronomagic.{name}" for name in ("umt_fvd", "umtscore", "mtscore", "chscore~dis")]
    profile["chronomagic"] |= {"released": "released", "metrics": metrics}
    kept = {key: profile[key] for key in ("networks", "seed", "chronomagic")}
    (clone / "seeded.yaml").write_text(yaml.safe_dump(kept))
    keep_only("chronomagic")
    assert build.run_chapters("seeded.yaml", ["chronomagic"], ["mine"]) == []
    rows = pd.read_csv("data/results/seeded/chronomagic/table_150_beside_paper.csv")
    rows = rows.set_index(["column", "model"])
    assert set(rows.loc["UMTScore"].index) == {"LaVie", "OpenSora 1.2", "KeLing", "mine"}
    lavie = rows.loc["UMT-FVD", "LaVie"]
    assert (lavie["quoted"], lavie["difference"]) == pytest.approx(
        (210.39, lavie["measured"] - 210.39)
    )
    assert rows.loc["MTScore"]["difference"].isna().all()
    assert "does not compare with published" in html_outputs("book/generated/chronomagic.ipynb")


@pytest.mark.slow
def test_the_book_builds_from_stored_results_and_reads_offline(clone):
    assert build.run_chapters("laptop", [], []) == []
    assert not Cache().entries()
    site = build.build_site().parent
    with offline_page() as (page, problems):
        for path in site.glob("*.html"):
            page.goto(path.as_uri())
        page.goto((site / "generated/vde.html").as_uri())
        page.wait_for_selector("mjx-container")
        text = page.locator("article").inner_text()
        assert all(part in text for part in ("Quoted.", "Measured.", "0.0844", "CausVid"))
        for name, figure in {"editing": "28.42", "chronomagic": "194.77"}.items():
            page.goto((site / f"generated/{name}.html").as_uri())
            page.wait_for_selector("mjx-container")
            text = page.locator("article").inner_text()
            assert all(part in text for part in ("Quoted.", "Recomputed.", "Measured.", figure))
        for name, figure in {"videobench": "4.62", "human": "0.425", "faults": "catch"}.items():
            page.goto((site / f"generated/{name}.html").as_uri())
            assert figure in page.locator("article").inner_text()
    assert not any(str(clone) in path.read_text() for path in site.glob("generated/*.html"))
    assert not problems
