"""Beside the numbers that ChronoMagic-Bench's own code gave."""

import collections
import sys
import types

import numpy as np
import pytest
import torch

import kinemetric
from kinemetric import Edit, kernels
from kinemetric.errors import SetupError
from kinemetric.kernels import tracks
from kinemetric.networks import checkpoint, internvideo, umt, weights
from kinemetric.signals import clips
from kinemetric.suites.chronomagic import amplitude, coherence, prompts
from kinemetric.suites.chronomagic.umt import subset_distances
from kinemetric.suites.metric import Case, Options
from kinemetric.suites.registry import METRICS
from kinemetric.video.frame import Frame
from support import reference, seeded
from support.videos import carphone

CHSCORE, FVD, INTERNVIDEO, UMT = (
    reference.expected(name, "chronomagic") for name in ("chscore", "fvd", "internvideo2", "umt")
)
CLOSE = {"rel": CHSCORE["rtol"], "abs": CHSCORE["atol"]}
CPU = torch.device("cpu")


@pytest.fixture
def networks(tiny):
    reference.need(weights.BERT_VOCABULARY.file)


def video(count):
    return carphone()[:count].repeat(2, axis=1).repeat(3, axis=2)


@torch.inference_mode()
def read(signal, frames, indices, *arguments):
    reader = signal.load(CPU)(*arguments)
    for index in indices:
        reader.feed(0, index, Frame(frames[index], CPU))
    return reader.finish().tolist()


@pytest.mark.parametrize("name", CHSCORE["cases"])
def test_chscore_in_all_three_versions(name):
    case = CHSCORE["cases"][name]
    places, visible = map(
        torch.tensor,
        map(reference.arrays(case["input"], "chronomagic").get, ("tracks", "visibility")),
    )
    first, second, third = (list(case["expected"][f"v{n}"].values()) for n in (1, 2, 3))
    signed = tracks.coherence_terms(~visible, signed=True)
    raw = signed * signed.new_tensor(tracks.COHERENCE_DIVISORS)
    assert [*raw.tolist(), raw.sum().item()] == pytest.approx(first[:6], **CLOSE)
    assert [*signed.tolist(), tracks.weigh_coherence(signed).item()] == pytest.approx(
        second[:6], **CLOSE
    )
    assert kernels.coherence_loss(places, visible).item() == pytest.approx(third[5], **CLOSE)

    found = torch.cat([places, visible[..., None]], dim=-1)
    sound, published = (
        METRICS[f"chronomagic.{metric}"]
        .plan(Case(len(found), 64, 64, 8, False), Options())
        .finish(found)
        for metric in ("chscore", "chscore_leaderboard")
    )
    assert (
        list(sound.terms) == [*coherence.TERMS, coherence.SUM] == list(case["expected"]["v3"])[:6]
    )
    assert [*sound.terms.values(), published.value] == pytest.approx(third, **CLOSE)
    # Upstream gives a video that loses no point 0.
    assert sound.value == (published.value or 10 * case["points"])


@pytest.mark.parametrize("name", FVD["cases"])
def test_the_frechet_distances(name):
    reference.need(*prompts.FEATURE_FILES.values(), *prompts.PROMPT_FILES.values())

    def features(file):
        if file.endswith(".npz"):
            return torch.tensor(*reference.arrays(file, "chronomagic").values())
        return prompts.released_features(file[2:].partition("_")[0]).features

    case = FVD["cases"][name]
    found = subset_distances(features(case["fake"]), features(case["real"]))
    wanted = {
        (int(k), int(seed)): d for k, row in case["values"].items() for seed, d in row.items()
    }
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, abs=FVD["atol"])
    if "mean" in case:
        assert np.mean(list(found.values())) == pytest.approx(case["mean"], abs=FVD["atol"])


def internvideo_outputs(frames):
    with torch.inference_mode():
        texts = amplitude.TEXTS.load(CPU)()
    vector = read(clips.INTERNVIDEO, frames, clips.internvideo_frames(len(frames)))
    return [*vector, *texts[0].tolist(), *texts[-1].tolist()]


def umt_outputs(frames, prompt=UMT["cases"][0]["prompt"]):
    return read(clips.UMT, frames, clips.middle_frames(len(frames), 12), prompt)


WANTED = {
    weights.INTERNVIDEO2: [
        *INTERNVIDEO["video"],
        *INTERNVIDEO["first_text"],
        *INTERNVIDEO["last_text"],
    ],
    weights.UMT: [UMT["cases"][0]["score"], *UMT["cases"][0]["features"]],
}
OUTPUTS = {weights.INTERNVIDEO2: internvideo_outputs, weights.UMT: umt_outputs}


def test_internvideo2_and_mtscore(networks):
    assert internvideo_outputs(video(30)) == pytest.approx(WANTED[weights.INTERNVIDEO2], abs=1e-5)
    result = kinemetric.score(video(30), "chronomagic.mtscore")
    chances = INTERNVIDEO["probabilities"]
    assert result.terms["value"].tolist() == pytest.approx(chances, abs=INTERNVIDEO["atol"])
    # The paper's equation, where upstream keeps only the five likeliest.
    assert result.scores["value"][0] == pytest.approx(sum(chances[5:]), abs=INTERNVIDEO["atol"])


@pytest.mark.parametrize("case", UMT["cases"], ids=["a long prompt", "seven frames"])
def test_umt_features_and_score(case, networks):
    frames, wanted = video(case["frames"]), [case["score"], *case["features"]]
    assert umt_outputs(frames, case["prompt"]) == pytest.approx(wanted, abs=UMT["atol"])
    found = kinemetric.score(Edit(frames, prompt=case["prompt"]), "chronomagic.umtscore").scores
    assert found["value"][0] == pytest.approx(case["score"], abs=UMT["atol"])


@pytest.mark.parametrize("record", WANTED, ids=lambda record: record.name)
def test_the_check_fails_if_the_input_or_any_block_changes(record, networks, monkeypatch):
    wanted = pytest.approx(WANTED[record], abs=1e-4)
    assert OUTPUTS[record](video(31)[1:]) != wanted
    tensors = seeded.tensors(record)
    keys = [key for key in tensors if key.endswith(("fc2.weight", "value.weight", "v.weight"))]
    # InternVideo2 reads only the layers before those that attend to a video.
    keys = [k for k in keys if record is weights.UMT or not ("layer.2" in k or "layer.3" in k)]
    assert len(keys) >= 5
    for key in keys:
        with monkeypatch.context() as patch:
            patch.setitem(tensors, key, 1.5 * tensors[key])
            kinemetric.unload()
            assert OUTPUTS[record](video(30)) != wanted, key


@pytest.mark.parametrize(
    ("record", "builds"),
    [
        (weights.INTERNVIDEO2, [internvideo.VideoTower, internvideo.TextTower]),
        (weights.UMT, [umt.Umt]),
    ],
    ids=["InternVideo2", "UMT"],
)
def test_a_checkpoint_that_lacks_any_tensor_that_is_read_is_refused(
    record, builds, networks, monkeypatch
):
    unread = (
        ("position_ids", "temp", "text_proj")
        if record is weights.UMT
        else ("position_ids", "decoder", "img_pos_embed", "clip_pos", ".cls.", "layer.2", "layer.3")
    )
    tensors = seeded.tensors(record)
    for key in [key for key in tensors if not any(part in key for part in unread)][::3]:
        with monkeypatch.context() as patch:
            patch.delitem(tensors, key)
            with pytest.raises(SetupError, match="lacks the tensor"):
                [build(record, CPU) for build in builds]


@pytest.mark.parametrize("wrapper", ["model", "module"])
def test_a_training_checkpoint_is_read_without_running_its_code(wrapper, tmp_path, monkeypatch):
    """As the authors save theirs: under a key, beside settings of a class of their own."""
    module = types.ModuleType("their_utils")
    module.Settings = type("Settings", (collections.UserDict,), {"__module__": "their_utils"})
    module.Config = type("Config", (dict,), {"__module__": "their_utils"})
    config = module.Config(rate=0.1, nested=module.Config(a=[1]))
    config.rate = 0.1
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "their_utils", module)
        stored = {
            wrapper: {"a": torch.ones(2).half()},
            "config": config,
            "other": module.Settings(a=1),
        }
        torch.save(stored, tmp_path / "umt.pth")
    with weights.UMT.file.read_from(tmp_path / "umt.pth"):
        assert checkpoint.read_tensors(weights.UMT)["a"].tolist() == [1, 1]
        first = weights.UMT.label
        (tmp_path / "umt.pth").write_text("a login page")
        assert weights.UMT.label != first
        with pytest.raises(SetupError, match=r"umt\.pth cannot be read"):
            checkpoint.read_tensors(weights.UMT)
