"""BERT with layers that may also attend to a video, an image or another text."""

import functools
from typing import Any

import torch
from torch import Tensor

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.transformer import Layer, attend, dense, layer_norm
from kinemetric.networks.weights import BERT_VOCABULARY

HEADS = 16
EPS = 1e-12
START, END = 101, 102
# `position_ids` is a counter that some versions of transformers store.
PART = r"text_encoder\.(?!cls\.|.*position_ids)"
RENAMES = {r"^text_encoder\.(bert\.)?": ""}
# Padding, unknown, start, end and mask.
SPECIAL = (0, 100, START, END, 103)
UNSPACED = (".", "?", "!", ",", "' ", "n't", "'m", "'s", "'ve", "'re")

Memory = tuple[Tensor, Tensor]
"""The keys and values that an attention reads, each B x N x D."""


@functools.cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer

    settings: Any = Tokenizer.from_file(str(BERT_VOCABULARY.fetch()))
    # Version 1 needs this step, and transformers holds its users to an earlier one.
    return settings.compile() if hasattr(settings, "compile") else settings


def tokenize(text: str, length: int) -> list[int]:
    """With a start token and, as InternVideo2 and UMT were trained, no end token."""
    return [START, *_tokenizer().encode(text, add_special_tokens=False).ids][:length]


def spell(ids: list[int]) -> str:
    """As transformers' BertTokenizer decodes, without special or added tokens."""
    pieces = (_tokenizer().id_to_token(each) for each in ids if each not in SPECIAL)
    text = " ".join(filter(None, pieces)).replace(" ##", "")
    for mark in UNSPACED:
        text = text.replace(f" {mark}", mark.strip())
    return text


def _output(checkpoint: Checkpoint, name: str) -> tuple[Layer, Layer]:
    norm = layer_norm(*checkpoint.take_layer(f"{name}.output.LayerNorm"), EPS)
    return dense(*checkpoint.take_layer(f"{name}.output.dense")), norm


class Attention:
    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        self.query, self.key, self.value = (
            dense(*checkpoint.take_layer(f"{name}.self.{part}"))
            for part in ("query", "key", "value")
        )
        self.merge, self.norm = _output(checkpoint, name)

    def memory(self, context: Tensor) -> Memory:
        return self.key(context), self.value(context)

    def read(self, tokens: Tensor, memory: Memory, heads: int, **masking: Any) -> Tensor:
        attended = attend(self.query(tokens), *memory, tokens.shape[-1] // heads, **masking)
        return self.norm(self.merge(attended) + tokens)

    def __call__(
        self, tokens: Tensor, context: Tensor, heads: int = HEADS, **masking: Any
    ) -> Tensor:
        return self.read(tokens, self.memory(context), heads, **masking)


class BertLayer:
    def __init__(self, checkpoint: Checkpoint, name: str, fused: bool) -> None:
        self.own = Attention(checkpoint, f"{name}.attention")
        self.cross = Attention(checkpoint, f"{name}.crossattention") if fused else None
        self.up = dense(*checkpoint.take_layer(f"{name}.intermediate.dense"), "gelu")
        self.down, self.norm = _output(checkpoint, name)

    def feed_forward(self, tokens: Tensor) -> Tensor:
        return self.norm(self.down(self.up(tokens)) + tokens)

    def __call__(
        self, tokens: Tensor, video: Tensor | None, heads: int = HEADS, **masking: Any
    ) -> Tensor:
        tokens = self.own(tokens, tokens, heads, **masking)
        if self.cross and video is not None:
            tokens = self.cross(tokens, video, heads)
        return self.feed_forward(tokens)


class Bert:
    """Without `fusion`, the layers that attend to a video are left out."""

    def __init__(self, checkpoint: Checkpoint, fusion: bool, prefix: str = "") -> None:
        self.words = checkpoint.take(f"{prefix}embeddings.word_embeddings.weight")
        self.positions = checkpoint.take(f"{prefix}embeddings.position_embeddings.weight")
        if (types := f"{prefix}embeddings.token_type_embeddings.weight") in checkpoint:
            self.positions += checkpoint.take(types)[0]
        self.norm = layer_norm(*checkpoint.take_layer(f"{prefix}embeddings.LayerNorm"), EPS)
        self.layers = []
        for name in checkpoint.numbered(prefix + "encoder.layer.{}"):
            fused = bool(checkpoint.starting(f"{name}.crossattention."))
            if fused and not fusion:
                checkpoint.leave(f"{name}.")
            else:
                self.layers.append(BertLayer(checkpoint, name, fused))

    def embed(self, ids: Tensor, first: int = 0) -> Tensor:
        return self.norm(self.words[ids] + self.positions[first : first + ids.shape[1]])

    def __call__(self, text: str, length: int, video: Tensor | None = None) -> Tensor:
        """The start token's last state, 1 x D."""
        tokens = self.embed(torch.tensor([tokenize(text, length)], device=self.words.device))
        for layer in self.layers:
            tokens = layer(tokens, video)
        return tokens[:, 0]
