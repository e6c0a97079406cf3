"""Tag2Text against VBench's, on seeded weights."""

import hashlib
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from kinemetric.networks import bert, checkpoint, tag2text, weights
from kinemetric.networks.beams import beam_search
from kinemetric.signals import captions
from kinemetric.signals.clips import middle_frames
from kinemetric.signals.signal import Request
from kinemetric.video.file import VideoFile
from kinemetric.video.frame import Frame
from support import markov, reference, seeded
from support.signals import rows_of
from support.videos import panning, write_frames, write_video

EXPECTED = reference.expected("tag2text_swin", "vbench")
CAT = "nat_cat_portrait.mp4"
CPU = torch.device("cpu")
SQUARE = (384, 384)


@pytest.fixture(autouse=True)
def texts():
    reference.need(tag2text.TAGS, weights.BERT_VOCABULARY)


@pytest.fixture
def build(monkeypatch):
    def network(tensors):
        monkeypatch.setattr(checkpoint, "read_tensors", lambda record: tensors)
        return tag2text.Tag2Text(weights.TAG2TEXT, CPU)

    return network


def frames_of(path, count=16):
    clip = VideoFile(path)
    info = clip.probe()
    found = clip.with_scalers(info, middle_frames(info.frames, 16)[:count])
    return [Frame(pixels, CPU, scaler) for _, pixels, scaler in found]


def images_of(name, count):
    return torch.cat([captions.tag2text_view(f) for f in frames_of(reference.clip(name), count)])


def captions_of(path):
    def request(video):
        return Request(captions.TAG2TEXT, [(i,) for i in middle_frames(video.frames, 16)])

    return [row.decode() for row in rows_of(request, path)]


def compare(network, images, expected):
    seen, logits = network.look(images)
    np.testing.assert_allclose(logits[0, ::100], expected["tag_logits"], atol=1e-4)
    tags = network.tags(logits)
    assert tags == expected["tags"][: len(images)]
    steps, predict = [], network.predict
    network.predict = lambda tokens: steps.append(predict(tokens)) or steps[-1]
    written = [np.trim_zeros(ids) for ids in network.write(seen, tags)]
    np.testing.assert_allclose(steps[0][0, ::1000], expected["word_logits"], atol=1e-4)
    assert written == expected["tokens"][: len(images)]


@pytest.mark.parametrize("name", EXPECTED["reduced"])
def test_pixels_logits_tags_and_tokens(build, name):
    expected = EXPECTED["reduced"][name]
    pixels = np.stack([frame.squashed(SQUARE) for frame in frames_of(reference.clip(name))])
    assert hashlib.sha256(pixels).hexdigest() == expected["pixels_sha256"]
    compare(build(seeded.tensors(weights.TAG2TEXT)), images_of(name, 6), expected)


@pytest.mark.slow
def test_official_size(build):
    network = build(seeded.make(weights.TAG2TEXT, full=True))
    compare(network, images_of(CAT, 6), EXPECTED["full"][CAT])


@pytest.mark.parametrize("name", EXPECTED["reduced"])
def test_captions_and_scene_through_the_engine(tiny, name):
    expected = EXPECTED["reduced"][name]
    found = captions_of(reference.clip(name))
    assert found == expected["captions"]
    # VBench repeats the encoder's states for the beams twice, so it captions six frames of 16.
    batched = [found[index // 3] for index in range(16)]
    assert batched == expected["captions_in_batch"]
    word = expected["entry"]["auxiliary_info"]["scene"]["scene"]["scene"]
    assert 0 < np.mean([word in caption for caption in batched]) == expected["scene"] < 1


def test_a_change_to_the_input_or_to_any_block_shows(build):
    tensors, expected = seeded.tensors(weights.TAG2TEXT), EXPECTED["reduced"][CAT]
    image = images_of(CAT, 1)
    compare(build(tensors), image, expected)
    with pytest.raises(AssertionError):
        compare(build(tensors), image + 0.01, expected)
    last = r"(fc2|reduction|\d\.output\.dense|transform\.dense)\.weight"
    blocks = [key for key in tensors if re.search(last, key) and "vision_multi" not in key]
    assert len(blocks) == 9 + 3 + 3 + 3 + 1
    for key in blocks:
        tied = dict.fromkeys([key, key.replace("tag_encoder", "vision_multi")], tensors[key] * 1.1)
        with pytest.raises(AssertionError):
            compare(
                build(tensors | {k: v for k, v in tied.items() if k in tensors}), image, expected
            )


def test_beam_search_is_that_of_transformers():
    calls = []

    def step(ids, parents):
        assert not calls or torch.equal(calls[-1][parents], ids[:, :-1])
        calls.append(ids.clone())
        return markov.logits(ids)

    found = beam_search(step, markov.PROMPTS, markov.END, 3, markov.SHORTEST, markov.LONGEST)
    assert ["".join(f"{word:x}" for word in text) for text in found.tolist()] == EXPECTED["markov"]


def test_pieces_and_punctuation_are_joined():
    ids = bert.tokenize("A dog's snowboards, isn't it?", 99)
    assert (
        bert.spell([tag2text.DECODER_START, *ids, bert.END, 0]) == "a dog's snowboards, isn't it?"
    )


def test_no_tags_and_empty_captions(tiny, monkeypatch, tmp_path):
    tensors = dict(seeded.tensors(weights.TAG2TEXT))
    tensors["fc.b"] = tensors["fc.b"] - 100
    unknown = 1000.0 * (torch.arange(30524) == 100)
    tensors |= {key: unknown for key in tensors if re.search(r"predictions\.(decoder\.)?bias", key)}
    monkeypatch.setattr(checkpoint, "read_tensors", lambda record: tensors)
    assert captions_of(write_frames(tmp_path / "frames", panning(2))) == ["", ""]


def test_a_training_checkpoint_in_vbenchs_cache_loads(monkeypatch, tmp_path):
    buffers = {
        "visual_encoder.layers.0.blocks.1.attn_mask": torch.zeros(64, 144, 144),
        "visual_encoder.layers.0.blocks.1.attn.relative_position_index": torch.zeros(144, 144),
        "tag_encoder.embeddings.position_ids": torch.arange(512)[None],
    }
    stored = {"model": seeded.tensors(weights.TAG2TEXT) | buffers, "optimizer": {}, "epoch": 1}
    (tmp_path / "caption_model").mkdir()
    torch.save(stored, tmp_path / "caption_model/tag2text_swin_14m.pth")
    monkeypatch.setenv("VBENCH_CACHE_DIR", str(tmp_path))
    record = replace(weights.TAG2TEXT, file=replace(weights.TAG2TEXT.file, sha256=""))
    assert (
        tag2text.Tag2Text(record, CPU)(images_of(CAT, 1))
        == EXPECTED["reduced"][CAT]["captions"][:1]
    )


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_rotated_video_is_squashed_upright(tmp_path, rotation):
    (frame,) = frames_of(write_video(tmp_path / "a.mp4", panning(1), rotation=rotation))
    by_pillow = Frame(frame.pixels, CPU).squashed(SQUARE)
    assert 0 < np.abs(frame.squashed(SQUARE) - by_pillow.astype(int)).mean() < 8


def test_a_gif_is_squashed_by_pillow(tmp_path):
    Image.fromarray(panning(1)[0]).save(path := tmp_path / "a.gif")
    with Image.open(path) as image:
        expected = image.convert("RGB").resize(SQUARE, Image.Resampling.BILINEAR)
    np.testing.assert_array_equal(frames_of(path)[0].squashed(SQUARE), expected)
