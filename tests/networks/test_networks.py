"""Our networks beside timm's and open_clip's, on the same seeded checkpoints."""

import open_clip
import pytest
import torch
from timm.models import VisionTransformer

from kinemetric.errors import SetupError
from kinemetric.networks import checkpoint, transformer, weights
from kinemetric.networks.clip import ImageTower, TextTower
from kinemetric.networks.dino import Dino
from support import tiny as seeded

CPU = torch.device("cpu")
IMAGES = torch.randn(40, 3, 224, 224, generator=torch.Generator().manual_seed(0))


@pytest.fixture(autouse=True, params=["as this CPU runs it", "as a GPU runs it"])
def matrix_product(request, tiny, monkeypatch):
    if "GPU" in request.param:
        monkeypatch.setattr(transformer, "uses_onednn", lambda device: False)
    with torch.inference_mode():
        yield


def test_dino_equals_timm():
    peer = VisionTransformer(patch_size=32, embed_dim=64, depth=2, num_heads=1, num_classes=0)
    peer.load_state_dict(seeded.tensors(weights.DINO_B16))
    found = Dino(weights.DINO_B16, CPU)(IMAGES)
    torch.testing.assert_close(found, peer.eval()(IMAGES), atol=1e-4, rtol=0)


def test_clip_equals_open_clip_even_on_a_text_that_is_cut():
    peer = open_clip.CLIP(
        32,
        {"layers": 2, "width": 64, "patch_size": 32},
        {"layers": 2, "width": 64, "heads": 1},
        quick_gelu=True,
    ).eval()
    peer.load_state_dict(seeded.tensors(weights.CLIP_B32))
    found = ImageTower(weights.CLIP_B32, CPU)(IMAGES)
    torch.testing.assert_close(found, peer.encode_image(IMAGES), atol=1e-4, rtol=0)
    texts = ["A photo.", "an otter on a surfboard, " * 30]
    found = torch.stack(list(map(TextTower(weights.CLIP_B32, CPU), texts)))
    torch.testing.assert_close(
        found, peer.encode_text(open_clip.tokenize(texts)), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("key", ["blocks.1.attn.proj.bias", "blocks.1.norm1.weight", "head.weight"])
def test_a_missing_or_extra_tensor_is_refused(monkeypatch, key):
    tensors = seeded.tensors(weights.DINO_B16)
    if tensors.pop(key, None) is None:
        tensors[key] = torch.zeros(1)
    monkeypatch.setattr(checkpoint, "read_tensors", lambda record: tensors)
    with pytest.raises(SetupError, match=r"lacks|unexpected"):
        Dino(weights.DINO_B16, CPU)
