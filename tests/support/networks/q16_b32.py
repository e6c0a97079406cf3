"""Q16's two prompts, in the space of the seeded CLIP."""

from support import drawn


def tensors(full=False):
    return drawn.draw({"prompts": (2, 512 if full else 32)})
