import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import kinemetric
from kinemetric import Edit, SetupError
from kinemetric.results.vbench_totals import totals
from kinemetric.suites.registry import select, weights_of
from kinemetric.suites.vbench_i2v import inputs
from kinemetric.suites.vbench_i2v.camera import MOTIONS, motion_named
from kinemetric.suites.vbench_i2v.dimensions import DIMENSIONS, PARTS
from support import i2v, reference, shots
from support.videos import carphone, write_video


@pytest.fixture
def evaluate(tiny, tmp_path, monkeypatch):
    i2v.write_benchmark(tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, videos="videos", prompts="prompts.json", networks="portable", **options):
        bench = kinemetric.VBenchI2V("cpu", prompts, "out", networks=networks, progress=False)
        bench.evaluate(videos, "run", *arguments, overwrite=True, **options)
        return json.loads(Path("out/run_eval_results.json").read_text())

    return run


def values(videos, metrics, **options):
    scores = kinemetric.score(videos, metrics, **options).scores
    return scores.pivot(index="metric", columns="video", values="value")


@pytest.mark.parametrize(("travel", "size"), [(0.04, (320, 256)), (0.25, (256, 288))])
def test_moves_made_from_a_photograph_are_classified(travel, size, tmp_path):
    picture = shots.photograph()
    videos = [
        Edit(
            write_video(tmp_path / f"{name}.mp4", shots.shot(picture, name, travel, 8, size)),
            targets={"camera": phrase},
        )
        for name, phrase in MOTIONS.items()
    ]
    result = kinemetric.score(videos, "vbench_i2v", networks="portable")
    assert list(result.scores["value"]) == [1] * 7
    # VBench's four points lie right of the centre and below it, so a zoom also pans and tilts.
    also = {"zoom_in": {"pan_left", "tilt_up"}, "zoom_out": {"pan_right", "tilt_down"}}
    for video, seen in result.terms.groupby("video")["term"]:
        assert set(seen) - also.get(Path(video).stem, set()) == {Path(video).stem}


def test_neither_a_plain_sky_nor_a_passing_subject_moves_a_still_camera():
    picture = shots.photograph()
    picture[:330] = 150
    frames = shots.shot(picture, "static", count=24, size=(320, 256), noise=4)
    for index, frame in enumerate(frames):
        frame[130:190, 40 + 6 * index :][:, :60] = carphone()[0, 30:90, 60:120]
    edits = [Edit(each, targets={"camera": "static"}) for each in (frames, 0 * frames[:3])]
    assert list(kinemetric.score(edits, "vbench_i2v", networks="portable").scores["value"]) == [
        1,
        1,
    ]


def test_a_camera_that_is_not_understood_is_no_score(evaluate):
    for typed in ("zoom_out", "Zoom-Out", "zooms out", "Camera zooms out."):
        assert motion_named(typed) == "zoom_out"
    video = Edit(carphone()[:2], targets={"camera": "orbit"})
    (row,) = kinemetric.score(video, "vbench_i2v.camera_motion~dis").scores.itertuples()
    assert row.status == "failed"
    assert "'orbit'" in row.reason
    with pytest.raises(SetupError, match=r"a man-0\.mp4: its prompt names no camera motion"):
        evaluate(["camera_motion"], mode="custom_input")
    Path("rows.csv").write_text("video,camera\nvideos/a man-0.mp4,orbit")
    with pytest.raises(SetupError, match="its camera is 'orbit'"):
        evaluate(videos=None, mode="custom_input", manifest="rows.csv")
    Path("rows.csv").write_text('video,camera\n"videos/a woman, camera static-0.mp4",Pan left')
    results = evaluate(["camera_motion"], videos=None, mode="custom_input", manifest="rows.csv")
    mean, kinds, (record,) = results["camera_motion~dis"]
    assert (mean, kinds["pan_left"], kinds["static"]) == (0, 0, None)
    assert record["predict_type"] == ["static"]


def test_copying_the_image_into_the_first_frame_cannot_win_the_companion():
    metrics = select("vbench_i2v.i2v_subject_sustained,vbench_i2v.i2v_background", "portable")
    reference.need(*(each.file for each in weights_of(metrics)))
    kinemetric.unload()
    image, other = carphone()[0], shots.shot(shots.photograph(), "pan_left", 0.1, 3, (176, 144))
    # Blending into another scene keeps neighbours alike, so the published score stays high.
    fade = np.linspace(0, 1, 6)[:, None, None, None]
    leaving = np.concatenate([((1 - fade) * image + fade * other[0]).astype(np.uint8), other])
    videos = {
        "faithful": carphone()[10::40],
        "other": other,
        "pasted": np.stack([image, *other[1:]]),
        "leaving": leaving,
    }
    edits = [Edit(frames, image=image, name=name) for name, frames in videos.items()]
    table = values(edits, "vbench_i2v", networks="portable")
    for name in ("i2v_subject{}~dino_s16", "i2v_background{}~dino_clip"):
        published, held = (table.loc[f"vbench_i2v.{name.format(s)}"] for s in ("", "_sustained"))
        assert held["pasted"] == pytest.approx(held["other"], abs=1e-6)
        assert held["pasted"] < held["leaving"] < held["faithful"] - 0.15
        assert published["leaving"] > published["other"] + 0.1


def test_an_image_as_users_save_it(tiny, tmp_path):
    picture = Image.fromarray(carphone()[0])
    picture.save(tmp_path / "plain.png")
    picture.convert("RGBA").save(tmp_path / "alpha.png")
    (upright := Image.Exif())[0x0112] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=upright)
    picture.resize((9000, 600)).save(tmp_path / "wide.jpg")
    write_video(tmp_path / "moving.mp4", carphone()[:3])
    (tmp_path / "broken.jpg").write_text("<html>")
    edits = [Edit(carphone()[:2], image=p, name=p.stem) for p in tmp_path.glob("*.*")]
    edits.append(Edit(carphone()[:1], image=picture, name="short"))
    rows = kinemetric.score(edits, "vbench_i2v.i2v_subject").scores.set_index("video")
    assert rows.loc[["plain", "alpha", "turned"], "value"].nunique(dropna=False) == 1
    for name, status, reason in [
        ("plain", "ok", ""),
        ("wide", "ok", "another aspect ratio"),
        ("moving", "failed", "one picture"),
        ("broken", "failed", "not an image"),
        ("short", "undefined", "too short"),
    ]:
        assert rows.loc[name, "status"] == status
        assert reason in rows.loc[name, "reason"]


def test_the_crops_are_found_from_any_folder_above_them(evaluate):
    crops = Path("vbench2_beta_i2v/data/crop")
    for ratio in ("1-1", "7-4", "16-9"):
        shutil.copytree(crops / "8-5", crops / ratio)
    for folder, ratio in [(None, None), (".", "8-5"), (crops, "7-4"), (crops / "16-9", "16:9")]:
        results = evaluate(["i2v_subject"], resolution=ratio, image_folder=folder)
        used = Path(results["i2v_subject~dino_s16"][1][0]["image_path"])
        assert used.parent.name == (ratio or "1-1").replace(":", "-")


def test_missing_crops_are_an_error_that_says_where_to_get_them(evaluate):
    with pytest.raises(SetupError, match=r"3, such as a man-0.*drive\.google.*lie in .*mine.7-4"):
        evaluate(resolution="7-4", image_folder="mine")
    # Another ratio's images would give other scores.
    with pytest.raises(SetupError, match="Google Drive"):
        evaluate(resolution="7-4", image_folder="vbench2_beta_i2v/data/crop/8-5")
    assert not Path("out").exists()
    assert list(evaluate(["camera_motion"], image_folder="mine")) == ["camera_motion~dis"]


def test_a_custom_folder_pairs_images_by_name(evaluate):
    Path("own").mkdir()
    for name in ("a man-0", "a woman-0"):
        shutil.copy(f"videos/{name}.mp4", "own")
    images = shutil.copytree("vbench2_beta_i2v/data/crop/8-5", Path("images"))
    (images / "a woman.jpg").rename(images / "A Woman.JPG")
    results = evaluate(i2v.LIKENESS, "images", "custom_input", videos="own", networks="official")
    for name in i2v.LIKENESS:
        theirs = reference.expected("i2v", "vbench")["reduced"][name][1][::2]
        ours = [record["video_results"] for record in results[name][1]]
        assert ours == pytest.approx([record["video_results"] for record in theirs])
    entries = json.loads(Path("out/run_full_info.json").read_text())
    assert Path(entries[1]["custom_image_path"]).name == "A Woman.JPG"
    with pytest.raises(SetupError, match=r"no image in .*images: 10, such as a woman, camera"):
        evaluate(i2v.LIKENESS, "images", "custom_input")
    shutil.copy(images / "a man.png", images / "a man.jpg")
    with pytest.raises(SetupError, match="are both for a man-0"):
        evaluate(i2v.LIKENESS, "images", "custom_input", videos="own")


def test_wrong_arguments_are_named(evaluate):
    for options, message in [
        ({"dimension_list": ["scene"]}, "and not scene"),
        ({"dimension_list": ["camera_motion", "camera_motion~dis"]}, "one form"),
        ({"dimension_list": ["i2v_subject"], "mode": "custom_input"}, "custom_image_folder"),
        ({"custom_image_folder": "videos"}, "is for the mode custom_input"),
        ({"mode": "vbench_category"}, "The mode must be"),
        ({"resolution": "wide"}, "The ratio must be"),
    ]:
        with pytest.raises(SetupError, match=message):
            evaluate(**options)


def test_the_benchmarks_own_prompts_give_all_ten_and_the_totals(evaluate):
    reference.need(inputs.PROMPT_FILE)
    rows = inputs.prompt_rows()
    for row in (rows[0], rows[5], rows[-1]):
        write_video(Path("all", row["video"]), carphone()[:60:15])
        Path(row["image"]).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(carphone()[0]).save(row["image"])
    results = evaluate(videos="all", prompts=None, image_folder=".")
    means = {key.partition("~")[0]: stored[0] for key, stored in results.items()}
    assert means.keys() == DIMENSIONS.keys()
    # Both videos move, and no static filter leaves them out.
    assert len(results["temporal_flickering"][1]) == 2
    found = totals(means, PARTS)
    assert found == totals(means | {"temporal_flickering": 0}, PARTS)
    assert 0 < found["Total"] < 1
