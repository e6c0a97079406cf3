"""DETR. Reduced, it has a few channels and six queries, and names four kinds of thing."""

import torch

from kinemetric.networks import weights
from support import drawn, seeded

THIN, WIDE, WIDTH, QUERIES = 4, 16, 32, 6
NAMED = [1, 3, 17, 18]  # A person, a car, a cat and a dog.


def _layer(name, *shape):
    return {f"{name}.weight": shape, f"{name}.bias": shape[:1]}


def _convolution(name, norm, outputs, inputs, side=1):
    parts = ("weight", "bias", "running_mean", "running_var")
    shapes = {f"{name}.weight": (outputs, inputs, side, side)}
    return shapes | {f"{norm}.{part}": (outputs,) for part in parts}


def _shapes():
    backbone = _convolution("conv1", "bn1", THIN, 3, 7)
    for stage in range(1, 5):
        at, inputs = f"layer{stage}.0", THIN if stage == 1 else WIDE
        backbone |= _convolution(f"{at}.downsample.0", f"{at}.downsample.1", WIDE, inputs)
        for number, shape in enumerate([(THIN, inputs), (THIN, THIN, 3), (WIDE, THIN)], 1):
            backbone |= _convolution(f"{at}.conv{number}", f"{at}.bn{number}", *shape)
    shapes = {f"model.backbone.conv_encoder.model.{key}": size for key, size in backbone.items()}
    encoder, decoder = "model.encoder.layers.0", "model.decoder.layers.0"
    for name in (f"{encoder}.self_attn", f"{decoder}.self_attn", f"{decoder}.encoder_attn"):
        shapes |= _layer(f"{name}_layer_norm", WIDTH)
        for part in ("q", "k", "v", "out"):
            shapes |= _layer(f"{name}.{part}_proj", WIDTH, WIDTH)
    for name in (encoder, decoder):
        shapes |= _layer(f"{name}.fc1", WIDTH, WIDTH) | _layer(f"{name}.fc2", WIDTH, WIDTH)
        shapes |= _layer(f"{name}.final_layer_norm", WIDTH)
    return {
        **shapes,
        **_layer("model.input_projection", WIDTH, WIDE, 1, 1),
        "model.query_position_embeddings.weight": (QUERIES, WIDTH),
        **_layer("model.decoder.layernorm", WIDTH),
        **_layer("class_labels_classifier", 92, WIDTH),
        **_layer("bbox_predictor.layers.{2}", WIDTH, WIDTH),
        **_layer("bbox_predictor.layers.2", 4, WIDTH),
    }


def tensors(full=False):
    """At its official size it is the trained network, which anyone can download."""
    if full:
        return seeded._read_tensors(weights.DETR)
    made = drawn.draw(_shapes())
    # Each query then looks at its own places, and is sure of what it sees.
    made["model.query_position_embeddings.weight"] *= 50
    made["model.decoder.layers.0.encoder_attn.out_proj.weight"] *= 10
    made["class_labels_classifier.weight"] *= 30
    made["class_labels_classifier.bias"][NAMED] += 500
    made["bbox_predictor.layers.2.weight"][:2] *= 6
    made["bbox_predictor.layers.2.bias"] += torch.tensor([-1, 4, -1, 0])
    return made
