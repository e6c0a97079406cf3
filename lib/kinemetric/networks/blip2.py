"""BLIP-2's similarity of images and texts (Li et al., 2023): EVA's ViT-g under a Q-Former."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from kinemetric.networks import bert
from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Block, dense, layer_norm, patches
from kinemetric.networks.trust_weights import EVA
from kinemetric.networks.weights import Weights

# BLIP-2 leaves out EVA's last block and its head.
EVA_PART = r"cls_token|pos_embed|patch_embed|blocks\.(?!39\.)"
EVA_HEADS, HEADS, LONGEST_TEXT = 16, 12, 512
# Queries and words share each layer's attention, and have a feed-forward of their own.
IMAGE_PART = (
    r"ln_vision|query_tokens|vision_proj|Qformer\.bert(?!.*(_ids|\d\.(output|inter\w+e)\.))"
)
TEXT_PART = r"text_proj|Qformer\.bert(?!.*(_ids|_query|crossattention))"
RENAMES = {r"^Qformer\.bert\.|_query(?=\.)": ""}


class ImageTower:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(EVA, device, EVA_PART) as checkpoint:
            kernel, bias = checkpoint.take_layer("patch_embed.proj")
            self.patch, self.embed = kernel.shape[-1], dense(kernel.flatten(1), bias)
            self.class_token, self.positions = map(checkpoint.take, ("cls_token", "pos_embed"))
            self.blocks = []
            for name in checkpoint.numbered("blocks.{}"):
                query, value = (checkpoint.take(f"{name}.attn.{part}_bias") for part in "qv")
                checkpoint.put(f"{name}.attn.qkv.bias", torch.cat([query, 0 * query, value]))
                self.blocks.append(Block(checkpoint, name, 1e-6, False, len(bias) // EVA_HEADS))
        with Checkpoint(weights, device, IMAGE_PART, RENAMES) as checkpoint:
            self.norm = layer_norm(*checkpoint.take_layer("ln_vision"), 1e-5)
            former = bert.Bert(checkpoint, fusion=True)
            self.layers, self.queries = former.layers, former.norm(checkpoint.take("query_tokens"))
            self.project = dense(*checkpoint.take_layer("vision_proj"))

    def __call__(self, images: Tensor) -> Tensor:
        """B x 3 x 224 x 224 normalised images to B x queries x D unit vectors."""
        tokens = self.embed(patches(images, self.patch).flatten(1, 2))
        tokens = torch.cat([self.class_token.expand(len(tokens), 1, -1), tokens], 1)
        tokens += self.positions
        for block in self.blocks:
            tokens = block(tokens, slice(None))
        seen, queries = self.norm(tokens), self.queries.repeat(len(tokens), 1, 1)
        for layer in self.layers:
            queries = layer(queries, seen, HEADS)
        return normalize(self.project(queries).float(), dim=-1)


def embed_texts(weights: Weights, device: torch.device, texts: tuple[str, ...]) -> Tensor:
    """N x D unit vectors."""
    with Checkpoint(weights, device, TEXT_PART, RENAMES) as checkpoint:
        former = bert.Bert(checkpoint, fusion=False)
        project = dense(*checkpoint.take_layer("text_proj"))
    firsts = []
    for text in texts:
        ids = [*bert.tokenize(text, LONGEST_TEXT - 1), bert.END]
        tokens = former.embed(torch.tensor([ids], device=device))
        for layer in former.layers:
            tokens = layer(tokens, None, HEADS)
        firsts.append(tokens[:, 0])
    return normalize(project(torch.cat(firsts)), dim=-1)
