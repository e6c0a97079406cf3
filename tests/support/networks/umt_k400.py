"""UMT for Kinetics. Reduced, it has two narrow blocks, and patches of 32 pixels."""

from support import drawn


def tensors(full=False):
    made = drawn.stored("umt", full)
    # Puts VBench's threshold, a sigmoid of 0.85, among the best five.
    made["head.bias"] -= 0.7
    # The official file has half precision, and no `pos_embed`.
    return {name: tensor.half() for name, tensor in made.items()}
