import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kinemetric
from kinemetric.errors import SetupError
from support.videos import panning

FLICKER, MOTION = "vbench.temporal_flickering", "vde.motion~dis"
STORED = Path(__file__).parent / "format_1"


def test_results_come_back_whole_and_text_stays_text(tmp_path):
    names = ["=1+1", "'=quoted", "@x", "-y", "NA", "007", 'a,"b"\nc', "'plain", "a\r=b"]
    videos = {name: panning(30, seed) for seed, name in enumerate(names)}
    result = kinemetric.score(videos | {"short": panning(1)}, [FLICKER, MOTION], out=tmp_path)
    stored = kinemetric.load(tmp_path)
    for table in ("scores", "summary", "chunks", "curves"):
        pd.testing.assert_frame_equal(
            getattr(stored, table), getattr(result, table), check_exact=True
        )
    assert stored.run == result.run
    with (tmp_path / "scores.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert ",".join(header) == "model,video,prompt,metric,value,weight,status,reason,signature"
    assert not [row for row in rows if row[0][0] in "=+-@"]


def test_format_1_opens_whole_and_saves_unchanged(tmp_path):
    stored = kinemetric.load(STORED)
    assert set(stored.scores["status"]) == {"ok", "undefined", "failed"}
    stored.save(tmp_path)
    for path in STORED.iterdir():
        assert (tmp_path / path.name).read_text() == path.read_text()


def test_saving_a_loaded_result_in_place_keeps_the_reports_frames(runs, tmp_path):
    kinemetric.score(runs, FLICKER, out=tmp_path, seed=np.int64(1))
    kinemetric.load(tmp_path).save(tmp_path)
    assert "<img" in (tmp_path / "report.html").read_text()


def test_a_later_format_is_refused(tmp_path):
    shutil.copytree(STORED, tmp_path / "later")
    (tmp_path / "later/run.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(SetupError, match="upgrade"):
        kinemetric.load(tmp_path / "later")


@pytest.mark.parametrize("change", ["fewer models", "fewer metrics", "another signature"])
def test_a_run_that_would_drop_results_is_refused(runs, tmp_path, change):
    out = tmp_path / "out"
    kinemetric.score(runs[0], MOTION, out=out)
    kinemetric.score(runs, [MOTION, FLICKER], out=out)
    kept = (out / "scores.csv").read_bytes()
    arguments = {"videos": runs, "metrics": [MOTION, FLICKER], "out": out} | {
        "fewer models": {"videos": runs[0]},
        "fewer metrics": {"metrics": MOTION},
        "another signature": {"chunks": 5},
    }[change]
    with pytest.raises(SetupError, match="--overwrite"):
        kinemetric.score(**arguments)
    assert (out / "scores.csv").read_bytes() == kept
    kinemetric.score(**arguments, overwrite=True)
    assert (out / "scores.csv").read_bytes() != kept


@pytest.mark.parametrize("name", ["scores.csv", "summary.csv", "report.html", "run.json"])
def test_another_tools_file_is_not_replaced(runs, tmp_path, name):
    (tmp_path / name).write_text("name,points\n")
    with pytest.raises(SetupError, match=name):
        kinemetric.score(runs, FLICKER, out=tmp_path)
