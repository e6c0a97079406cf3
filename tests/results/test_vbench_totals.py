import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import kinemetric
from kinemetric.results.vbench_readings import read_results
from kinemetric.results.vbench_totals import totals
from kinemetric.suites.vbench.prompts import read_briefs
from kinemetric.suites.vbench_boards import IMAGE_TO_VIDEO
from support import reference
from support.book import ROOT
from support.vbench import made_up_results, write_results

# What VBench's cal_final_score.py printed for our archive of `made_up_results()`.
UPSTREAM = {
    "Quality": 0.5188305821174789,
    "Semantic": 0.49202245806829153,
    "Total": 0.5134689573076414,
}


def test_the_published_totals_come_back_but_for_allegros():
    table = pd.read_csv(ROOT / "data/published/vbench_t2v_scores.csv", index_col="model")
    found = 100 * pd.DataFrame(totals(dict(table.select_dtypes("number") / 100)))
    gaps = (found - table[found.columns.str.lower()].to_numpy()).abs().max(axis=1)
    assert len(gaps) == 35
    assert gaps[gaps > 0.015].index.tolist() == ["Allegro"]


def test_a_third_partys_real_files_are_read_and_their_total_is_refused(command):
    if not (folder := reference.beside_mirror("upstream/3a1b2c3-VBench/evaluation_results")):
        pytest.skip("needs the result files of github.com/3a1b2c3/VBench")
    readings = read_results(folder)
    assert {name: len(each.videos) for name, each in readings.items()} == dict.fromkeys(
        readings, 97
    )
    assert len(readings) == 5
    for reading in readings.values():
        videos = reading.videos
        mean = np.average(videos["value"], weights=videos["weight"])
        assert mean == pytest.approx(reading.value, abs=1e-6)
    status, text = command("vbench", "total", folder)
    assert status == 2
    assert all(part in text for part in ("92.38", "no Total", "lacks temporal_flickering"))
    with pytest.raises(kinemetric.SetupError, match="no Total"):
        kinemetric.vbench_totals(folder)


def test_a_submission_gives_the_scores_that_vbenchs_script_gave(command, tmp_path):
    folder, archive = write_results(tmp_path / "run", made_up_results()), tmp_path / "run.zip"
    assert command("vbench", "submit", folder, "--out", archive)[0] == 0
    values = kinemetric.vbench_totals(archive).table.set_index("metric")["value"]
    assert values[list(UPSTREAM)].to_dict() == pytest.approx(UPSTREAM, abs=1e-12)
    status, text = command("vbench", "total", "--zip_file", archive, "--model_name", "<mine>")
    assert status == 0
    assert all(part in text for part in ("<mine>", f"{100 * UPSTREAM['Total']:.2f} ["))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r.pop("scene"), "lacks scene"),
        (lambda r: r.update({"scene~clip_b32": r.pop("scene")}), "no stand-ins"),
        (lambda r: r["scene"][1].pop(), "scene lists 429 of its 430"),
        (lambda r: r["scene"][1][0].update(video_path="mine-0.mp4"), "such as 'mine'"),
        (lambda r: r.update(scene=[45.2, []]), "not between -1 and 1"),
    ],
)
def test_what_the_leaderboard_would_misread_is_not_submitted(command, tmp_path, change, message):
    change(results := made_up_results())
    folder, archive = write_results(tmp_path / "run", results), tmp_path / "run.zip"
    status, text = command("vbench", "submit", folder, "--out", archive)
    assert (status, archive.exists()) == (2, False)
    assert message in text


def test_a_zip_is_read_as_the_leaderboard_reads_it_but_two_scores_are_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "run.zip", "w") as archive:
        archive.writestr("inner/a.json", json.dumps({"subject consistency": [0.9]}))
        for skipped in ("__MACOSX/a.json", "inner/._a.json", "inner/deeper/a.json"):
            archive.writestr(skipped, "not JSON")
    assert read_results(path)["subject_consistency"].value == 0.9
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.json", json.dumps({"subject_consistency": [0.8, []]}))
    with pytest.raises(kinemetric.SetupError, match="different scores for subject_consistency"):
        read_results(path)


def test_pairing_finds_a_gain_that_the_models_own_intervals_hide(tmp_path):
    folders = [
        write_results(tmp_path / name, made_up_results(shift=shift, noise=noise))
        for noise, (name, shift) in enumerate({"new": 0.004, "old": 0, "again": 0}.items())
    ]
    found = kinemetric.vbench_totals(folders)
    own = found.table.query("metric == 'Total'").set_index("model")
    assert own["ci_low"]["new"] < own["value"]["old"] < own["value"]["new"]
    # Uniform on 0.6 has a deviation of 0.173, and the dimensions were drawn apart.
    shares = [0.8 / 6.5] * 4 + [0.4 / 6.5] + [0.8 / 6.5] * 2 + [0.2 / 9] * 9
    counts = [72, 86, 75, 72, 72, 93, 93, 79, 82, 100, 85, 84, 86, 90, 100, 93]
    error = 0.173 * np.sqrt(np.sum(np.square(shares) / counts))
    assert own["ci_high"]["old"] - own["ci_low"]["old"] == pytest.approx(3.92 * error, rel=0.15)
    gaps = found.differences.query("metric == 'Total'").set_index(["model", "other"])
    assert 0 < gaps["ci_low"]["new", "old"] < 0.004 < gaps["ci_high"]["new", "old"]
    assert gaps["ci_low"]["old", "again"] < 0 < gaps["ci_high"]["old", "again"]


def described(folder, name, seconds, **settings):
    """Our record of the run beside one dimension's file."""
    signature = "|".join(f"{key}:{value}" for key, value in {"networks": "a", **settings}.items())
    run = {
        "format_version": 1,
        "seconds": seconds,
        "metrics": {f"vbench.{name}": {"signature": signature}},
    }
    (folder / "kinemetric" / name).mkdir(parents=True, exist_ok=True)
    (folder / "kinemetric" / name / "run.json").write_text(json.dumps(run))


def as_long(results):
    """Each video as two clips of its own score."""
    for stored in results.values():
        stored.append(stored[1])
        stored[1] = [
            record | {"video_path": f"split_clip/{stem}/{stem}_00{clip}.mp4"}
            for record in stored[2]
            for stem in [record["video_path"][7:-4]]
            for clip in range(2)
        ]
    return results


@pytest.mark.parametrize(
    ("long", "seconds", "settings", "message"),
    [
        (False, [2, 4.9], {}, ""),
        (False, [2, 5], {}, "use --long"),
        (True, [5, 9], {"clip_seconds": 2}, ""),
        (True, [4.9, 9], {}, "drop --long"),
        (True, [5, 9], {"clip_seconds": 1}, "not the leaderboard's setting"),
        (False, [2, 2], {"networks": "none"}, "without the static filter"),
    ],
)
def test_submit_enforces_the_five_second_rule_and_the_settings(
    command, tmp_path, long, seconds, settings, message
):
    folder = write_results(
        tmp_path / "run", as_long(made_up_results()) if long else made_up_results()
    )
    described(folder, "temporal_flickering", seconds, **settings)
    status, text = command("vbench", "submit", folder, "--out", tmp_path / "run.zip")
    assert (status, message in text) == (2 if message else 0, True), text
    assert message or f"{100 * UPSTREAM['Total']:.2f} [" in text
    assert message or ("Scored by VBench-Long" in text) == long


def test_i2v_results_get_their_own_totals_and_leave_flickering_out_of_the_zip(command, tmp_path):
    row = pd.read_csv(ROOT / "data/published/vbench_i2v_scores.csv").iloc[0]
    briefs = read_briefs(*reference.need(IMAGE_TO_VIDEO.prompts))
    results = {}
    for name in [*IMAGE_TO_VIDEO.columns, "temporal_flickering"]:
        value = row.get(name, 90) / 100
        paths = [f"{b.prompt}-{n}.mp4" for b in briefs if name in b.dimensions for n in range(5)]
        records = [{"video_path": path, "video_results": value} for path in paths]
        results[name] = [value, *[{"static": 1}] * (name == "camera_motion"), records]
    folder, archive = write_results(tmp_path / "run", results), tmp_path / "run.zip"
    status, text = command("vbench", "submit", folder, "--out", archive)
    assert (status, "temporal_flickering" in text) == (0, False), text
    found = 100 * kinemetric.vbench_totals(archive).table.set_index("metric")["value"]
    assert found[["Total", "I2V", "Quality"]].tolist() == pytest.approx(
        row.iloc[1:4].tolist(), abs=0.015
    )
