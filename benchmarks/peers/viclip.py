"""VBench's two ViCLIP dimensions, by the `vbench` package's own functions on seeded weights."""

import shutil
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import clip.simple_tokenizer
import vbench.utils

from kinemetric.networks import weights
from support import seeded

# Importing VBench's tokenizer downloads CLIP's vocabulary, unless its cache holds a copy.
CACHE = tempfile.TemporaryDirectory()
(VOCABULARY := Path(CACHE.name, "ViCLIP")).mkdir()
shutil.copy(clip.simple_tokenizer.default_bpe(), VOCABULARY)
with mock.patch.object(vbench.utils, "CACHE_DIR", CACHE.name):
    from vbench.overall_consistency import ViCLIP, overall_consistency
    from vbench.temporal_style import temporal_style


def scorers(device):
    model = ViCLIP(pretrain=None)
    model.load_state_dict(seeded.tensors(weights.VICLIP, full=True))
    model.to(device)

    def score(dimension, video, entry):
        videos = [{"prompt": entry["prompt_en"], "video_list": [str(video)]}]
        return float(dimension(model, videos, model.tokenizer, device)[0])

    return {each.__name__: partial(score, each) for each in (overall_consistency, temporal_style)}
