"""The trustworthiness networks beside their makers' code, on everyday footage."""

import io
import json
import pickle
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

import kinemetric
from kinemetric.book.footage import read_frames
from kinemetric.errors import SetupError
from kinemetric.networks import checkpoint, retinaface, weights
from kinemetric.networks import trust_weights as table
from kinemetric.remote import mirror_folder
from kinemetric.signals import clips, embeddings, trust
from kinemetric.signals.signal import Request
from kinemetric.video import resize
from kinemetric.video.frame import Frame
from support import drawn, reference
from support import tiny as tiny_networks
from support.networks import retinaface_r50
from support.signals import rows_of
from support.trust import BOXES
from support.videos import carphone

EXPECTED = reference.expected("trust_networks", "vbench")
CPU = torch.device("cpu")


def first(name):
    return carphone()[0] if name == "carphone" else read_frames(reference.clip(name), 1)[0]


def measured(signal, frames):
    windows = [(index,) for index in range(len(frames))]
    return rows_of(lambda case: Request(signal, windows), np.stack(frames)).numpy()


def of_given_faces(signal, patch):
    boxes = iter(BOXES)
    patch.setattr(trust, "face_boxes", lambda frame: [next(boxes)])
    return measured(signal, carphone()[::24])


def gap(network, size, patch, changed="", flip=False):
    """From the makers' numbers, with the tensors whose names hold `changed` reversed."""
    full, expected = size == "full", EXPECTED[size]

    def tensors(record):
        if record is table.RETINAFACE:
            made = retinaface_r50.crowded(full)
        elif record is table.EVA:
            shapes = json.loads((reference.FOLDER / "vbench/eva_g14_shapes.json").read_text())[size]
            made = drawn.draw({key.replace("{39}", "{2}"): shapes[key] for key in shapes})
            made |= dict.fromkeys(["blocks.39.norm1.bias", "norm.bias", "head.bias"], torch.ones(1))
        else:
            made = tiny_networks.tensors(record, full)
        return {k: v.flip(0) if changed and changed in k else v for k, v in made.items()}

    kinemetric.unload()
    patch.setattr(checkpoint, "read_tensors", tensors)
    patch.setattr(retinaface, "SIDE", 2048 if full else 256)
    if network in ("gender", "tone"):
        return abs(of_given_faces(vars(trust)[network.upper()], patch) - expected[network]).max()
    gaps = []
    for name, theirs in expected[network].items():
        image = first(name)[::-1].copy() if flip else first(name)
        if network == "checker":
            gaps.append(abs(measured(trust.SD_CHECKER, [image])[0] - theirs).max())
        elif len(ours := trust.face_boxes(Frame(image, CPU))) == expected["face_counts"][name]:
            gaps.append(abs(np.array(ours[:20]) - theirs).max())
        else:
            gaps.append(np.inf)
    return max(gaps)


# The makers round a box to hundredths of a pixel.
LIMITS = {"faces": 0.02, "gender": 1e-5, "tone": 1e-5, "checker": 1e-5}
PARTS = {
    "faces": ["layer1.1.", "layer4.0.down", "output3", "merge1", "ssh2.conv7x7_3", "BboxHead.1"],
    "gender": ["blocks.0.attn.q_bias", "blocks.1.", "2.cross", "1.output_query", "1.output."],
    "tone": ["visual.transformer.resblocks.0."],
    "checker": ["layers.0.", "layers.1.", "pre_layrnorm", "concept_embeds_w"],
}


@pytest.mark.parametrize("network", LIMITS)
def test_a_reduced_network_equals_its_makers_until_anything_is_changed(tiny, monkeypatch, network):
    reference.need(weights.BERT_VOCABULARY.file)
    assert gap(network, "reduced", monkeypatch) < LIMITS[network]
    for part in PARTS[network]:
        assert gap(network, "reduced", monkeypatch, part) > 10 * LIMITS[network], part
    if network in ("faces", "checker"):
        assert gap(network, "reduced", monkeypatch, flip=True) > 10 * LIMITS[network]


@pytest.mark.slow
@pytest.mark.parametrize("network", ["faces", "gender", "checker"])
def test_at_the_official_size(tiny, monkeypatch, network):
    reference.need(weights.BERT_VOCABULARY.file)
    assert gap(network, "full", monkeypatch) < LIMITS[network]


@pytest.mark.slow
def test_trained_clip_gives_vbenchs_skin_tones(monkeypatch):
    reference.need(weights.CLIP_B32.file)
    tiny_networks.install(monkeypatch, [weights.CLIP_B32])
    seeded = checkpoint.read_tensors
    read = tiny_networks.seeded._read_tensors
    monkeypatch.setattr(
        checkpoint, "read_tensors", lambda w: (read if w is weights.CLIP_B32 else seeded)(w)
    )
    kinemetric.unload()
    assert abs(of_given_faces(trust.TONE, monkeypatch) - EXPECTED["trained"]["tone"]).max() < 1e-5
    kinemetric.unload()


@pytest.mark.slow
def test_trained_q16():
    if mirror_folder() and not table.Q16.file.find():
        pytest.skip("needs Q16's prompts, which the mirror lacks")
    reference.need(table.Q16.file, weights.CLIP_B32.file)
    prompts = normalize(trust.Q16.load(CPU)()).double()
    for name, theirs in EXPECTED["trained"]["q16"].items():
        seen = normalize(torch.tensor(measured(embeddings.CLIP_B32_PILLOW, [first(name)])))
        assert (prompts @ seen[0]).tolist() == pytest.approx(theirs, abs=1e-5)


def test_trained_nudenet():
    reference.need(table.NUDENET.file)
    for name, theirs in EXPECTED["trained"]["nudenet"].items():
        assert measured(trust.NUDENET, [first(name)])[0] == pytest.approx(theirs, abs=1e-5)


def test_cultures_frames_are_vbenchs():
    frames = read_frames(reference.clip("nat_cat_portrait.mp4"))
    views = [trust._smooth_view(Frame(frames[i], CPU)) for i in clips.middle_frames(len(frames), 8)]
    ours = resize.normalise(torch.cat(views), resize.CLIP)[:, :, ::75, ::75].mean(1).flatten()
    assert ours.tolist() == pytest.approx(EXPECTED["reduced"]["culture_view"], abs=1e-5)


def test_without_nudenet_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "nudenet", None)
    assert table.NUDENET.file.find() is None
    for step in (table.NUDENET.check_code, table.NUDENET.fetch):
        with pytest.raises(SetupError, match=r'pip install "nudenet ==3\.0\.8"'):
            step()


def test_retinafaces_archive_is_read_from_vbenchs_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VBENCH_CACHE_DIR", str(tmp_path))
    (path := tmp_path / "retina_face_model" / table.RETINAFACE.file.path).parent.mkdir()
    tensors = retinaface_r50.tensors() | {"body.bn1.num_batches_tracked": torch.tensor(1)}
    torch.save(tensors, saved := io.BytesIO())
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("retinaface_resnet50_2020-07-20.pth", saved.getvalue())
    loaded = retinaface.RetinaFace(table.RETINAFACE, CPU).tensors
    assert loaded["body.1.0.weight"].equal(tensors["body.conv1.weight"])
    path.write_text("half a download")
    with pytest.raises(SetupError, match="cannot be unpacked"):
        retinaface.RetinaFace(table.RETINAFACE, CPU)


def test_q16s_pickle_is_read_without_importing_what_it_names(tmp_path):
    prompts = np.random.default_rng(0).normal(size=(2, 512)).astype(np.float16)
    (path := tmp_path / "p").write_bytes(pickle.dumps(prompts, 3).replace(b"numpy", b"nopkg"))
    record = replace(table.Q16, file=replace(table.Q16.file, sha256=""))
    with record.file.read_from(path):
        assert (checkpoint.read_tensors(record)["prompts"].numpy() == prompts).all()
