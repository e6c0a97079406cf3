"""VBench's appearance style, by the `vbench` package's own function on the trained CLIP."""

import clip.model
import torch
from vbench.appearance_style import appearance_style

from kinemetric.networks import checkpoint, weights


def build(device):
    """OpenAI's class, at the precision that `clip.load` gives it on this device."""
    model = clip.model.build_model(checkpoint.read_tensors(weights.CLIP_B32)).to(device)
    return model.float() if torch.device(device).type == "cpu" else model


def scorers(device):
    model = build(device)

    def score(video, entry):
        style = entry["auxiliary_info"]["appearance_style"]
        videos = [{"auxiliary_info": style, "video_list": [str(video)]}]
        return float(appearance_style(model, videos, device)[0])

    return {"appearance_style": score}
