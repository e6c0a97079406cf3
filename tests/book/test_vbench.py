import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import papermill
import pytest

from kinemetric.book import vbench
from kinemetric.suites.vbench import released
from support.book import html_outputs
from support.vbench import write_model


@pytest.mark.notebook
def test_the_notebook_turns_folders_into_the_table_with_paired_differences(clone, runs):
    for seed, name in enumerate(["early", "late"]):
        write_model(clone / name, seed=10 * seed)
    metrics = ["vbench.temporal_flickering", "vbench.motion_smoothness"]
    parameters = {"videos": ["early", "late", "a"], "measure": "videos", "metrics": metrics}
    papermill.execute_notebook(
        "notebooks/vbench.ipynb", "run.ipynb", parameters, progress_bar=False
    )
    table = pd.read_csv("results/vbench/totals.csv").set_index(["metric", "model"])
    smooth = table.loc["motion_smoothness~dis"]
    assert smooth.index.tolist() == ["early", "late"]
    assert (smooth["ci_low"] < smooth["ci_high"]).all()
    assert "early has no Total" in html_outputs("run.ipynb")
    assert "motion\\_smoothness" in Path("results/vbench/totals.tex").read_text()


@pytest.mark.slow
def test_a_released_model_is_fetched_measured_and_set_beside_its_row(clone, tiny, monkeypatch):
    """All sixteen on seeded official networks, from an archive on a local server."""
    write_model(clone / "served/lavie/inner", size=128)
    write_model(clone / "mine", seed=20, size=128)
    shutil.make_archive(clone / "served/archive", "gztar", clone / "served/lavie")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=clone / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/archive.tar.gz?id={{}}"
        monkeypatch.setattr(released, "ADDRESS", address)
        chapter = vbench.VBenchChapter(
            **{"videos": "mine", "released": "LaVie", "models": [], "metrics": "vbench"},
            **{"long": False, "static_filter": False, "seed": 0, "out": "out", "measure": "videos"},
        )
        page = vbench.benchmark_tables(chapter).data
        server.shutdown()
    both = pd.read_csv("out/totals_beside_paper.csv").set_index("metric")
    assert set(both["model"]) == {"LaVie"}
    assert both["quoted"]["Quality"] == 78.78
    assert both["difference"]["Quality"] == pytest.approx(both["measured"]["Quality"] - 78.78)
    assert "LaVie less mine" in page
