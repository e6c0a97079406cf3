"""BLIP-2's Q-Former. Reduced, it has three narrow layers."""

from support import drawn


def tensors(full=False):
    made = drawn.stored("blip2_qformer", full)
    # The two are one tensor in LAVIS.
    words = made["Qformer.bert.embeddings.word_embeddings.weight"]
    return made | {"Qformer.cls.predictions.decoder.weight": words}
