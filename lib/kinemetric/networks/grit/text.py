"""GRiT's text decoder: BERT layers over a box's features, followed by the text so far."""

from collections.abc import Sequence

import torch
from torch import Tensor

from kinemetric.networks.bert import BertLayer, spell
from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.grit.boxes import finite
from kinemetric.networks.transformer import (
    CPU_TOKENS_PER_BATCH,
    HEAD_WIDTH,
    attend,
    dense,
    layer_norm,
)

NAME, CAPTION, END = 101, 104, 102
STEPS = 39
FORBIDDEN = -10_000
REGION_EPS, WORD_EPS = 1e-5, 1e-8


class Decoder:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.project = dense(*checkpoint.take_layer("object_feature_projection.0"))
        self.region_norm = layer_norm(
            *checkpoint.take_layer("object_feature_projection.1"), REGION_EPS
        )
        # The two are one tensor, and the later name wins when VBench loads them.
        tied = [key for key in ("output.weight", "embedding.words.weight") if key in checkpoint]
        self.words = checkpoint.take(tied[0] if tied else "output.weight")
        for key in tied:
            checkpoint.leave(key)
        self.positions = checkpoint.take("embedding.positions.weight")
        self.word_norm = layer_norm(*checkpoint.take_layer("embedding.layer_norm"), WORD_EPS)
        names = checkpoint.numbered("encoder.layer.{}")
        self.layers = [BertLayer(checkpoint, name, fused=False) for name in names]
        self.output = dense(self.words, checkpoint.take("output.bias"))

    def __call__(
        self, regions: Tensor, tasks: Sequence[int], cache: Tensor
    ) -> list[tuple[list[str], float]]:
        """N x R x C features to each box's texts, and the last text's likelihood per token."""
        count, length, _ = regions.shape
        tokens = self.project(regions.contiguous())
        cache.resize_(count, len(self.layers), 2, length + STEPS, tokens.shape[-1])
        # A region's tokens never attend to the text, so every step of every task shares them.
        batch = CPU_TOKENS_PER_BATCH // length if regions.is_cpu else count
        for some, theirs in zip(tokens.split(batch), cache.split(batch), strict=True):
            self._feed(self.region_norm(some), theirs, 0, only_store=True)
        written = [self._write(cache, length, task) for task in tasks]
        texts = [map(spell, ids.tolist()) for ids, _ in written]
        likelihoods = finite(written[-1][1]).exp().tolist()
        return [(each, last) for *each, last in zip(*texts, likelihoods, strict=True)]

    def _feed(self, tokens: Tensor, cache: Tensor, start: int, only_store: bool = False) -> Tensor:
        """Adds tokens to the cache at `start`. They attend to each other and to all before."""
        end = start + tokens.shape[1]
        for layer, stored in zip(self.layers, cache[..., :end, :].unbind(1), strict=True):
            own = layer.own
            keys, values = stored.unbind(1)
            keys[:, start:], values[:, start:] = own.key(tokens), own.value(tokens)
            if only_store and layer is self.layers[-1]:
                break
            attended = attend(own.query(tokens), keys, values, HEAD_WIDTH)
            tokens = own.norm(own.merge(attended) + tokens)
            tokens = layer.norm(layer.down(layer.up(tokens)) + tokens)
        return tokens

    def _write(self, cache: Tensor, start: int, task: int) -> tuple[Tensor, Tensor]:
        """Greedy, with no token twice in a row. Gives ids and their mean log-probability."""
        rows = torch.arange(len(cache), device=cache.device)
        ids = rows.new_full((len(rows), STEPS), END)
        logs = torch.zeros_like(ids, dtype=torch.float32)
        last, going = torch.full_like(rows, task), torch.ones_like(rows, dtype=torch.bool)
        for step in range(STEPS):
            tokens = self.word_norm(self.words[last] + self.positions[step])[:, None]
            logits = self.output(self._feed(tokens, cache, start + step))[:, 0].float()
            if step:
                logits.scatter_(1, last[:, None], FORBIDDEN)
            log, last = logits.log_softmax(1).max(1)
            ids[rows, step], logs[rows, step] = last.where(going, END), log.where(going, 0)
            going &= last != END
            (live,) = torch.where(going)
            if not len(live):
                break
            # Dropping finished texts copies the cache, which pays once half of them are.
            if 2 * len(live) <= len(rows):
                rows, last, going, cache = rows[live], last[live], going[live], cache[live]
        return ids, logs.sum(1) / ((ids != END).sum(1) + 1).clamp(max=STEPS)
