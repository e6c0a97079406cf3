"""UMT-L/16 (Li et al., 2023), for matching a text and for naming an action."""

import re

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks import bert
from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Block, dense, layer_norm, patches
from kinemetric.networks.weights import Weights

FRAMES, ACTION_FRAMES, SIDE = 12, 16, 224
HEADS = 16
EPS = 1e-6
TEXT_LENGTH = 32
PART = rf"vision_encoder\.(encoder|pool_norm)\.|vision_proj\.|itm_head\.|{bert.PART}"
RENAMES = {r"^vision_encoder\.(encoder\.)?": "", **bert.RENAMES}


def clean(prompt: str) -> str:
    """As the captions that it was trained on."""
    text = re.sub(r"""[,.'!?"()*#:;~]""", "", prompt.lower())
    return " ".join(re.sub("[-/]", " ", text).replace("<person>", "person").split())


def sinusoids(count: int, width: int) -> Tensor:
    rates = 10000 ** (torch.arange(0, width, 2, dtype=torch.float64) / -width)
    angles = torch.arange(count)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1).float()


class Encoder:
    """Attends to all frames at once. Positions for `times` are stretched to `frames`."""

    def __init__(self, checkpoint: Checkpoint, times: int, frames: int) -> None:
        kernel, bias = checkpoint.take_layer("patch_embed.proj")
        width, self.patch = len(kernel), kernel.shape[-1]
        self.embed = dense(kernel.flatten(1), bias)
        table = sinusoids(times * (SIDE // self.patch) ** 2, width).view(times, -1)
        stretched = functional.interpolate(table.T[None], frames, mode="linear")[0].T
        self.positions = stretched.reshape(-1, width).to(kernel.device)
        self.blocks = []
        for name in checkpoint.numbered("blocks.{}"):
            query, value = (checkpoint.take(f"{name}.attn.{part}_bias") for part in "qv")
            checkpoint.put(f"{name}.attn.qkv.bias", torch.cat([query, 0 * value, value]))
            self.blocks.append(Block(checkpoint, name, EPS, False, width // HEADS))

    def __call__(self, frames: Tensor) -> Tensor:
        tokens = self.embed(patches(frames, self.patch).flatten(0, 2))[None] + self.positions
        for block in self.blocks:
            tokens = block(tokens, slice(None))
        return tokens


class Umt:
    """As FETV's authors tuned it: a video's features, and its match."""

    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device, PART, RENAMES) as checkpoint:
            self.encoder = Encoder(checkpoint, FRAMES, FRAMES)
            self.norm = layer_norm(*checkpoint.take_layer("norm"), EPS)
            self.pool_norm = layer_norm(*checkpoint.take_layer("pool_norm"), EPS)
            self.project = dense(*checkpoint.take_layer("vision_proj"))
            self.bert = bert.Bert(checkpoint, fusion=True)
            self.match = dense(*checkpoint.take_layer("itm_head"))

    def __call__(self, frames: Tensor, prompt: str) -> Tensor:
        """12 x 3 x 224 x 224 normalised frames to the logit of a match, and then the features."""
        tokens = self.norm(self.encoder(frames))
        features = self.project(self.pool_norm(tokens.view(FRAMES, -1, tokens.shape[-1]).mean(1)))
        logits = self.match(self.bert(clean(prompt), TEXT_LENGTH, tokens))
        return torch.cat([logits[0, 1:], features.mean(0)])


class Actions:
    """As its authors tuned it on Kinetics-400."""

    def __init__(self, weights: Weights, device: torch.device) -> None:
        with Checkpoint(weights, device) as checkpoint:
            self.encoder = Encoder(checkpoint, ACTION_FRAMES // 2, ACTION_FRAMES)
            self.norm = layer_norm(*checkpoint.take_layer("fc_norm"), EPS)
            self.classify = dense(*checkpoint.take_layer("head"))

    def __call__(self, frames: Tensor) -> Tensor:
        """16 x 3 x 224 x 224 normalised frames to a logit for each action."""
        return self.classify(self.norm(self.encoder(frames).float().mean(1)))[0]
