"""RetinaFace. Reduced, it has two blocks in each stage, of an eighth of the width."""

from support import drawn


def crowded(full=False):
    """Finds dozens of boxes of all sizes."""
    made = drawn.stored("retinaface_r50", full)
    for level in range(3):
        made[f"ClassHead.{level}.conv1x1.bias"][1::2] -= 1.5 if level else 2.5
    return made


def tensors(full=False):
    """Finds one face in any frame: only the coarsest level answers, and its boxes all overlap."""
    made = crowded(full)
    for level, bias in enumerate((-50, -50, 4)):
        made[f"ClassHead.{level}.conv1x1.bias"][1::2] += bias
    made["BboxHead.2.conv1x1.weight"] *= 0.1
    made["BboxHead.2.conv1x1.bias"][[2, 3, 6, 7]] = 25 + made["BboxHead.2.conv1x1.bias"].new_tensor(
        [3.5, 3.5, 0, 0]
    )
    return made
