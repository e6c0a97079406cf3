"""Stable Diffusion's safety checker. Reduced, it has two narrow blocks."""

from support import drawn


def tensors(full=False):
    made = drawn.stored("sd_checker", full)
    for name in ("special_care", "concept"):
        made[f"{name}_embeds_weights"] = 0.6 + 0.2 * made[f"{name}_embeds_weights"]
    return made
