"""VBench's own `scene`, on seeded weights. Needs transformers 4.33.2 and fairscale."""

import contextlib
import importlib.util
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch

from kinemetric.networks import weights
from support import seeded

HIDDEN = ("tokenizers", "accelerate", "peft", "bitsandbytes", "tensorflow", "jax")


def _import_transformers() -> None:
    """It refuses today's tokenizers and huggingface_hub, though this model uses neither."""
    unchecked: Any = SimpleNamespace(dep_version_check=lambda *_: None)
    sys.modules.setdefault("transformers.dependency_versions_check", unchecked)
    find = importlib.util.find_spec
    with mock.patch("importlib.util.find_spec", lambda n, *a: None if n in HIDDEN else find(n, *a)):
        importlib.import_module("transformers")


def build() -> Any:
    _import_transformers()
    sys.modules["transformers"].logging.set_verbosity_error()
    from vbench.third_party.tag2Text.tag2text import tag2text_caption

    vocabulary = json.loads(weights.BERT_VOCABULARY.fetch().read_bytes())["model"]["vocab"]
    # A folder of the model's name is read in place of the hub. The checkpoint replaces its tensors.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        (folder := Path("bert-base-uncased")).mkdir()
        (folder / "vocab.txt").write_text(
            "\n".join(sorted(vocabulary, key=vocabulary.get)), "utf-8"
        )
        torch.save({"unused": torch.zeros(1)}, folder / "pytorch_model.bin")
        return tag2text_caption(image_size=384, vit="swin_b").eval()


def scorers(device: str) -> dict[str, Callable[[str, dict[str, Any]], float]]:
    model = build()
    # As upstream loads it: the buffers keep the values that the model was built with.
    model.load_state_dict(seeded.tensors(weights.TAG2TEXT, full=True), strict=False)
    model.to(device)
    from vbench.scene import scene

    @torch.no_grad()  # VBench keeps gradients here, which takes more than 24 GB.
    def score(video: str, entry: dict[str, Any]) -> float:
        task = {"auxiliary_info": entry["auxiliary_info"]["scene"], "video_list": [video]}
        return float(scene(model, [task], device)[0])

    return {"scene": score}
