"""DreamSim's updates of rank 16, named as the peft library saves them."""

from support import drawn


def tensors(full=False):
    width, depth = (768, 12) if full else (64, 2)
    shapes = {}
    for member in range(3):
        layer = f"base_model.model.extractor_list.{member}.model.blocks.{{{depth}}}.attn.qkv"
        shapes[f"{layer}.lora_A.weight"] = (16, width)
        shapes[f"{layer}.lora_B.weight"] = (3 * width, 16)
    return drawn.draw(shapes)
