"""A small language model, in which texts often end and beams often cross."""

import numpy as np
import torch

WORDS, END, SHORTEST, LONGEST = 12, 1, 4, 12
PROMPTS = torch.cartesian_prod(torch.arange(2, 10), torch.arange(2, 10))
_TABLE = torch.tensor(np.random.RandomState(0).normal(0, 1.5, (WORDS,) * 4)).float()


def logits(ids):
    return _TABLE[ids[:, 0], ids.sum(1) % WORDS, ids[:, -1]]
