"""DINOv2 in the naming of the transformers library. Reduced, it has two narrow blocks."""

from support import drawn


def tensors(full=False, width=768):
    width, depth, patch, side = (width, 12, 14, 37) if full else (64, 2, 32, 9)
    block = f"encoder.layer.{{{depth}}}"
    layers = {
        "embeddings.patch_embeddings.projection": (width, 3, patch, patch),
        **{f"{block}.attention.attention.{n}": (width, width) for n in ("query", "key", "value")},
        f"{block}.attention.output.dense": (width, width),
        f"{block}.mlp.fc1": (4 * width, width),
        f"{block}.mlp.fc2": (width, 4 * width),
        **dict.fromkeys((f"{block}.norm1", f"{block}.norm2", "layernorm"), (width,)),
    }
    return drawn.draw(
        {
            "embeddings.cls_token": (1, 1, width),
            "embeddings.mask_token": (1, width),
            "embeddings.position_embeddings": (1, 1 + side**2, width),
            **{f"{block}.layer_scale{number}.lambda1": (width,) for number in (1, 2)},
            **{f"{name}.weight": shape for name, shape in layers.items()},
            **{f"{name}.bias": shape[:1] for name, shape in layers.items()},
        }
    )
