"""DreamSim's OpenCLIP has the shapes of its CLIP."""

from support.networks import dreamsim_clip


def tensors(full=False):
    return dreamsim_clip.tensors(full, "open_clip")
