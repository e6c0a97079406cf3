"""The two towers of OpenAI's CLIP (Radford et al., 2021) and of ViCLIP (Wang et al., 2023)."""

import torch
from torch import Tensor

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Transformer, dense, layer_norm, patches
from kinemetric.networks.weights import Weights

EPS = 1e-5
VISION = r"(visual|vision_encoder)\."
RENAMES = {
    rf"^{VISION}|^text_encoder\.": "",
    r"^transformer\.resblocks": "blocks",
    r"\.ln_(\d)": r".norm\1",
    r"in_proj_": "qkv.",
    r"out_proj": "proj",
    r"c_fc": "fc1",
    r"c_proj": "fc2",
    r"^ln_(post|final)": "norm",
}


class ImageTower:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device, VISION, RENAMES) as checkpoint:
            kernel = checkpoint.take("conv1.weight")
            self.patch = kernel.shape[-1]
            self.embed = dense(kernel.flatten(1))
            self.class_token = checkpoint.take("class_embedding")
            self.positions = checkpoint.take("positional_embedding")
            if "temporal_positional_embedding" in checkpoint:
                times = checkpoint.take("temporal_positional_embedding").transpose(0, 1)
                self.positions = torch.cat([self.positions[:1], *(self.positions[1:] + times)])
            self.norm = layer_norm(*checkpoint.take_layer("ln_pre"), EPS)
            self.transformer = Transformer(checkpoint, EPS, quick_gelu=True)
            self.project = dense(checkpoint.take("proj").T)

    def __call__(self, images: Tensor) -> Tensor:
        """B x 3 x 224 x 224 normalised images to B x D embeddings. ViCLIP reads eight as one."""
        tokens = self.embed(patches(images, self.patch).flatten(1, 2))
        tokens = tokens.reshape(-1, *self.positions[1:].shape)
        tokens = torch.cat([self.class_token.expand(len(tokens), 1, -1), tokens], dim=1)
        return self.project(self.transformer.first_token(self.norm(tokens + self.positions)))


class TextTower:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device, rf"(?!{VISION}|logit_scale|temp$)", RENAMES) as checkpoint:
            self.vocabulary = checkpoint.take("token_embedding.weight")
            self.positions = checkpoint.take("positional_embedding")
            self.transformer = Transformer(checkpoint, EPS, quick_gelu=True)
            self.project = dense(checkpoint.take("text_projection").T)

    def __call__(self, text: str) -> Tensor:
        """A text's embedding, of length D. A long text is cut, keeping its end token."""
        from open_clip import tokenize  # Takes seconds to import, and embeddings are cached.

        ids = tokenize([text], len(self.positions))[0]
        ids = ids[: ids.argmax() + 1].to(self.vocabulary.device)
        tokens = self.vocabulary[ids] + self.positions[: len(ids)]
        return self.project(self.transformer.last_token(tokens[None]))[0].float()
