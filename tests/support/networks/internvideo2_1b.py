"""InternVideo2, which is reduced as UMT is."""

from support.networks import umt_msrvtt


def tensors(full=False):
    return umt_msrvtt.tensors(full, "internvideo2", 40)
