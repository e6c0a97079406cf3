"""VBench's dimensions on DINO and CLIP embeddings, and its flickering."""

import clip.model
import timm
import torch
from vbench.aesthetic_quality import laion_aesthetic
from vbench.background_consistency import background_consistency
from vbench.subject_consistency import subject_consistency
from vbench.temporal_flickering import temporal_flickering

from kinemetric.networks import checkpoint, weights
from kinemetric.networks.dino import resize_positions


def peer_dino(device):
    """VBench takes DINO's class from GitHub. This is timm's, with DINO's position resize."""
    model = timm.create_model("vit_base_patch16_224.dino", num_classes=0)
    model.load_state_dict(checkpoint.read_tensors(weights.DINO_B16))
    model.eval().to(device)

    def forward(images):
        tokens = model.patch_embed.proj(images).flatten(2).transpose(1, 2)
        tokens = torch.cat([model.cls_token, tokens], dim=1)
        tokens = tokens + resize_positions(model.pos_embed, *images.shape[-2:], 16)
        return model.norm(model.blocks(tokens))[:, 0]

    return forward


def peer_clip(record, device):
    """OpenAI's class, at the precision that `clip.load` gives it on this device."""
    model = clip.model.build_model(checkpoint.read_tensors(record)).to(device)
    return model.float() if torch.device(device).type == "cpu" else model


def scorers(device):
    dino = peer_dino(device)
    base, large = peer_clip(weights.CLIP_B32, device), peer_clip(weights.CLIP_L14, device)
    head = torch.nn.Linear(768, 1).to(device)
    head.load_state_dict(checkpoint.read_tensors(weights.LAION_AESTHETIC))
    return {
        "temporal_flickering": lambda v, _: temporal_flickering([v])[0],
        "subject_consistency": lambda v, _: subject_consistency(dino, [v], device, False)[0],
        "background_consistency": lambda v, _: background_consistency(
            base, None, [v], device, False
        )[0],
        "aesthetic_quality": lambda v, _: laion_aesthetic(head, large, [v], device)[0],
    }
