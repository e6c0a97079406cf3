"""EVA's ViT-g. Reduced, it has two narrow blocks and patches of 32 pixels."""

from support import drawn


def tensors(full=False):
    return drawn.stored("eva_g14", full)
