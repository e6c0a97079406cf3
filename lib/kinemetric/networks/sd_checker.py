"""Stable Diffusion's safety checker: CLIP ViT-L/14, and embeddings with a threshold for each."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.clip import EPS, ImageTower
from kinemetric.networks.transformer import Transformer, dense, layer_norm
from kinemetric.networks.weights import Weights

RENAMES = {
    r"^(vision_model\.)+(embeddings\.)?": "",
    r"^encoder\.layers": "blocks",
    r"layer_norm(\d)": r"norm\1",
    r"self_attn\.out_proj": "attn.proj",
    r"post_layernorm": "norm",
}


class Checker(ImageTower):
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device, r"(?!.*position_ids)", RENAMES) as checkpoint:
            take = checkpoint.take
            kernel = take("patch_embedding.weight")
            self.patch, self.embed = kernel.shape[-1], dense(kernel.flatten(1))
            self.class_token = take("class_embedding")
            self.positions = take("position_embedding.weight")
            self.norm = layer_norm(*checkpoint.take_layer("pre_layrnorm"), EPS)
            for name in checkpoint.numbered("blocks.{}"):
                for kind in ("weight", "bias"):
                    parts = [take(f"{name}.self_attn.{part}_proj.{kind}") for part in "qkv"]
                    checkpoint.put(f"{name}.attn.qkv.{kind}", torch.cat(parts))
            self.transformer = Transformer(checkpoint, EPS, quick_gelu=True)
            self.project = dense(take("visual_projection.weight"))
            self.lists = [
                (normalize(take(name)), take(f"{name}_weights"))
                for name in ("special_care_embeds", "concept_embeds")
            ]

    def margins(self, images: Tensor) -> Tensor:
        """B x 2: the most by which a cosine passes its threshold, in each of the two lists."""
        seen = normalize(self(images).float())[:, None]
        return torch.stack([((seen * e).sum(-1) - limits).amax(1) for e, limits in self.lists], 1)
