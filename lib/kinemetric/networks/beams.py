"""Beam search with the results of transformers 4.33, for a batch of texts at once."""

from collections.abc import Callable
from math import inf

import torch
from torch import Tensor

Step = Callable[[Tensor, Tensor], Tensor]
"""Takes R x N tokens so far, and for each the row of the last call that it continues.
Gives R x V logits. A text's beams are neighbouring rows."""


def beam_search(
    step: Step, prompts: Tensor, end: int, beams: int, shortest: int, longest: int
) -> Tensor:
    """B x N tokens to B x `longest`, padded with zeros. Both lengths count the prompt."""
    count, given = prompts.shape
    rows = torch.arange(count, device=prompts.device)[:, None]
    texts = prompts.new_zeros(count, beams, longest)
    texts[..., :given] = prompts[:, None]
    ended, parents = texts, prompts.new_zeros(count, beams)
    # Log probabilities: the open texts' sums, and the ended ones' means, the best first.
    means = torch.full((count, beams), -inf, dtype=torch.float32, device=prompts.device)
    sums = means.clone()
    sums[:, 0] = 0
    done = torch.zeros_like(rows, dtype=torch.bool)
    for length in range(given, longest):
        logits = step(texts[..., :length].flatten(0, 1), (rows * beams + parents).flatten())
        odds = logits.float().log_softmax(-1).unflatten(0, (count, beams))
        if length < shortest:
            odds[..., end] = -inf
        top, picks = (sums[..., None] + odds).flatten(1).topk(2 * beams)
        parents, words = picks // odds.shape[-1], picks % odds.shape[-1]
        texts = texts[rows, parents]
        texts[..., length] = words
        # An end counts only among the best `beams`, and its own token is not in the divisor.
        ending = (top / length).masked_fill((words != end) | done, -inf)[:, :beams]
        means, kept = torch.cat([means, ending], 1).topk(beams)
        ended = torch.cat([ended, texts], 1)[rows, kept]
        done |= means[:, -1:] >= top[:, :1] / (length + 1)
        if done.all():
            break
        sums, kept = top.masked_fill(words == end, -inf).topk(beams)
        texts, parents = texts[rows, kept], parents[rows, kept]
    return torch.where(done | (means[:, :1] > sums[:, :1] / longest), ended[:, 0], texts[:, 0])
