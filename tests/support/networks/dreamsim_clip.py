"""CLIP in DINO's layout, as DreamSim keeps it."""

from support import drawn, tiny


def tensors(full=False, seed="clip"):
    shapes = tiny.SHAPES["dino"](*tiny.OFFICIAL_SIZES["dino_b16"] if full else ())
    (width,) = shapes["norm.bias"]
    shapes |= {"pos_drop.weight": (width,), "pos_drop.bias": (width,)}
    shapes["proj"] = (width, 512 if full else 32)
    made = drawn.draw({f"{seed}/{name}": shape for name, shape in shapes.items()})
    return {name.partition("/")[2]: tensor for name, tensor in made.items()}
