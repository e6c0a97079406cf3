"""ViCLIP. Reduced, it has two narrow blocks in each tower, and patches of 32 pixels."""

from support import drawn


def tensors(full=False):
    made = drawn.stored("viclip", full)
    # As large as the patches' embeddings, so that a patch's place and time both matter.
    for name in ("positional_embedding", "temporal_positional_embedding"):
        made[f"vision_encoder.{name}"] *= made[f"vision_encoder.{name}"][0].numel() ** 0.5
    return made
