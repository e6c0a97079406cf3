"""The pre-norm transformer that most of the networks share, computing only the tokens needed."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint

HEAD_WIDTH = 64
QUICK_GELU_SCALE = 1.702
# On a CPU, larger activations leave the caches and cost page faults on every layer.
CPU_TOKENS_PER_BATCH = 1400
LONG_SEQUENCE, QUERIES_AT_ONCE = 1000, 528

Layer = Callable[[Tensor], Tensor]


def uses_onednn(device: torch.device) -> bool:
    """Torch's default float32 matrix product (MKL) runs at half speed on AMD processors."""
    return (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    )


def dense(
    weight: Tensor,
    bias: Tensor | None = None,
    then: Literal["none", "gelu", "swish"] = "none",
    approximate: Literal["none", "tanh"] = "none",
) -> Layer:
    """A linear layer and its activation. `approximate` is GELU's."""
    if uses_onednn(weight.device):
        # The two operators that torch.compile emits for frozen weights, without its compile time.
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), CPU_TOKENS_PER_BATCH)
        variant = approximate if then == "gelu" else ""
        return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, then, [], variant)
    if then == "none":
        return lambda x: functional.linear(x, weight, bias)
    gelu = partial(functional.gelu, approximate=approximate)
    activation: Layer = gelu if then == "gelu" else functional.silu
    return lambda x: activation(functional.linear(x, weight, bias))


def layer_norm(weight: Tensor, bias: Tensor, eps: float) -> Layer:
    return lambda x: functional.layer_norm(x, weight.shape, weight, bias, eps)


def patches(images: Tensor, size: int) -> Tensor:
    """B x 3 x H x W to B x rows x columns x values. A linear layer then equals the convolution."""
    return images.unfold(2, size, size).unfold(3, size, size).permute(0, 2, 3, 1, 4, 5).flatten(3)


def attend(query: Tensor, key: Tensor, value: Tensor, head: int, **masking: Any) -> Tensor:
    """Attention on B x N x D tokens, with `head` channels to a head."""
    parts = (part.unflatten(-1, (-1, head)).transpose(1, 2) for part in (query, key, value))
    plain = all(each is None or each is False for each in masking.values())
    if plain and min(query.shape[1], key.shape[1]) >= LONG_SEQUENCE and uses_onednn(query.device):
        return _attend_by_head(*parts)
    return functional.scaled_dot_product_attention(*parts, **masking).transpose(1, 2).flatten(2)


def _attend_by_head(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Torch's fused attention multiplies with MKL, and is a third slower on long sequences."""
    count, heads, length, width = query.shape
    attended = query.new_empty(count, length, heads, width)
    for item, head in itertools.product(range(count), range(heads)):
        match, mix = dense(key[item, head] * width**-0.5), dense(value[item, head].T)
        parts = query[item, head].split(QUERIES_AT_ONCE)
        for part, out in zip(parts, attended[item, :, head].split(QUERIES_AT_ONCE), strict=True):
            scores = match(part)
            out.copy_(mix(torch.softmax(scores, 1, out=scores)))
    return attended.flatten(2)


def add_in_parts(tokens: Tensor, layers: Layer, read: Tensor | None = None) -> Tensor:
    """`tokens += layers(read)` for layers that read each token alone, and are wide inside."""
    rows = tokens.view(-1, tokens.shape[-1])
    inputs = rows if read is None else read.reshape(rows.shape)
    count = -(-len(rows) // CPU_TOKENS_PER_BATCH) if rows.is_cpu else 1
    for part, given in zip(rows.chunk(count), inputs.chunk(count), strict=True):
        part += layers(given)
    return tokens


class Block:
    def __init__(
        self,
        checkpoint: Checkpoint,
        name: str,
        eps: float,
        quick_gelu: bool,
        head: int = HEAD_WIDTH,
    ) -> None:
        self.head = head
        self.norm1 = layer_norm(*checkpoint.take_layer(f"{name}.norm1"), eps)
        self.norm2 = layer_norm(*checkpoint.take_layer(f"{name}.norm2"), eps)
        weight, bias = checkpoint.take_layer(f"{name}.attn.qkv")
        self.query, self.key, self.value = map(dense, weight.chunk(3), bias.chunk(3))
        self.merge = dense(*checkpoint.take_layer(f"{name}.attn.proj"))
        up, up_bias = checkpoint.take_layer(f"{name}.mlp.fc1")
        down, down_bias = checkpoint.take_layer(f"{name}.mlp.fc2")
        if quick_gelu:
            # x * sigmoid(s * x) is silu(s * x) / s, and both factors fold into the weights.
            self.up = dense(up.mul_(QUICK_GELU_SCALE), up_bias.mul_(QUICK_GELU_SCALE), "swish")
            self.down = dense(down.div_(QUICK_GELU_SCALE), down_bias)
        else:
            self.up, self.down = dense(up, up_bias, "gelu"), dense(down, down_bias)

    def __call__(
        self, tokens: Tensor, kept: slice, causal: bool = False, bias: Tensor | None = None
    ) -> Tensor:
        normed = self.norm1(tokens)
        parts = self.query(normed[:, kept]), self.key(normed), self.value(normed)
        attended = attend(*parts, self.head, attn_mask=bias, is_causal=causal)
        tokens = self.merge(attended).add_(tokens[:, kept])
        return self.feed_forward(tokens)

    def feed_forward(self, tokens: Tensor) -> Tensor:
        return add_in_parts(tokens, lambda part: self.down(self.up(self.norm2(part))))


class Transformer:
    """Takes `blocks.N.*` and `norm.*` from a checkpoint in timm's naming."""

    def __init__(self, checkpoint: Checkpoint, eps: float, quick_gelu: bool) -> None:
        names = checkpoint.numbered("blocks.{}")
        self.blocks = [Block(checkpoint, name, eps, quick_gelu) for name in names]
        self.norm = layer_norm(*checkpoint.take_layer("norm"), eps)

    def first_token(self, tokens: Tensor) -> Tensor:
        """B x N x D to B x D: the class token."""
        batch = max(1, CPU_TOKENS_PER_BATCH // tokens.shape[1]) if tokens.is_cpu else len(tokens)
        return torch.cat([self._read(part, slice(0, 1), False) for part in tokens.split(batch)])

    def last_token(self, tokens: Tensor) -> Tensor:
        """B x N x D to B x D, each token attending only to those before it."""
        return self._read(tokens, slice(-1, None), True)

    def _read(self, tokens: Tensor, position: slice, causal: bool) -> Tensor:
        for block in self.blocks[:-1]:
            tokens = block(tokens, slice(None), causal)
        return self.norm(self.blocks[-1](tokens, position, False))[:, 0]
