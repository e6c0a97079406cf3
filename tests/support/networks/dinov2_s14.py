"""The smaller DINOv2."""

from support.networks import dinov2_b14


def tensors(full=False):
    made = dinov2_b14.tensors(full, 384)
    return made | {"embeddings.cls_token": -made["embeddings.cls_token"]}
