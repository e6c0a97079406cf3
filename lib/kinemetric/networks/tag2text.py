"""Tag2Text (Huang et al., 2024), with VBench's settings: an image's tags, and then its caption."""

import itertools

import torch
from torch import Tensor

from kinemetric.networks import bert
from kinemetric.networks.beams import Step, beam_search
from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.swin import swin
from kinemetric.networks.transformer import dense, layer_norm
from kinemetric.networks.weights import Weights
from kinemetric.remote import RemoteFile

TAGS = Weights(
    "tag2text_tags",
    "Apache-2.0",
    RemoteFile(
        "github",
        "xinyu1205/recognize-anything",
        "7cb804a8609e9f4b1a50b7f31436d2df40bb9481",
        "ram/data/tag2text_ori_tag_list.txt",
        "7d05c7cb88ed46a2aee1434776964f6bdbda0c0f4233c8633e109084382d3a45",
        29_062,
    ),
)
SIDE = 384
GPU_IMAGES_PER_BATCH, CPU_TAGS_PER_BATCH = 16, 864
HEADS, TAGGING_HEADS, TAGGING_LAYERS = 12, 4, 2
THRESHOLD = 0.7
UNUSED_TAGS = {"quarter", "one", "two", "three", "four", "five"}
TAG_TOKENS = 40
DECODER_START, ENCODER_START = 30522, 30523
PROMPT = "a picture of "
BEAMS, SHORTEST, LONGEST = 3, 10, 30
PART = (
    r"(?!.*(position_ids|position_index|attn_mask))(visual_encoder|tag_encoder|text_decoder"
    r"|label_embed|fc|vision_multi\.encoder\.layer\.\d\.(crossattention|intermediate|output))\."
)
# Tied tensors are stored under both of their names.
RENAMES = {
    "^vision_multi": "tag_encoder",
    r"cls\.predictions\.decoder\.weight": "bert.embeddings.word_embeddings.weight",
    r"^text_decoder\.(cls\.predictions\.(decoder\.)?)": "next.",
}


def _reading(
    layers: list[bert.BertLayer], context: Tensor
) -> list[tuple[bert.BertLayer, bert.Attention, bert.Memory]]:
    """Each layer with its cross-attention, and the keys and values that this reads."""
    found = []
    for layer in layers:
        assert layer.cross
        found.append((layer, layer.cross, layer.cross.memory(context)))
    return found


class Tag2Text:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        self.names = TAGS.fetch().read_text("utf-8").splitlines()
        with Checkpoint(weights, device, PART, RENAMES) as checkpoint:
            self.swin = swin(checkpoint, "visual_encoder", SIDE)
            self.queries = checkpoint.take("label_embed.weight")
            self.tag_weights, self.tag_biases = checkpoint.take("fc.W"), checkpoint.take("fc.b")
            self.encoder = bert.Bert(checkpoint, True, "tag_encoder.")
            self.decoder = bert.Bert(checkpoint, True, "text_decoder.bert.")
            self.transform = dense(*checkpoint.take_layer("next.transform.dense"), "gelu")
            self.norm = layer_norm(*checkpoint.take_layer("next.transform.LayerNorm"), bert.EPS)
            self.predict = dense(self.decoder.words, checkpoint.take("next.bias"))

    def __call__(self, images: Tensor) -> list[str]:
        """B x 3 x 384 x 384 normalised images to their captions. None depends on another."""
        parts = images.split(1 if images.is_cpu else GPU_IMAGES_PER_BATCH)
        seen, logits = map(torch.cat, zip(*map(self.look, parts), strict=True))
        return [bert.spell(ids)[len(PROMPT) :] for ids in self.write(seen, self.tags(logits))]

    def look(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The images' tokens, and each tag's logit."""
        seen = self.swin(images)
        seen = torch.cat([seen.mean(1, keepdim=True), seen], 1)
        # The tagging head is the encoder's first layers, without their self-attention.
        head = _reading(self.encoder.layers[:TAGGING_LAYERS], seen)
        size = CPU_TAGS_PER_BATCH if seen.is_cpu else len(self.queries)
        logits = []
        parts = zip(self.queries.split(size), self.tag_weights.split(size, -2), strict=True)
        for queries, weights in parts:
            tokens = queries.expand(len(seen), -1, -1).contiguous()
            for layer, cross, memory in head:
                tokens = layer.feed_forward(cross.read(tokens, memory, TAGGING_HEADS))
            logits.append((tokens.float() * weights).sum(-1))
        return seen, torch.cat(logits, 1) + self.tag_biases

    def tags(self, logits: Tensor) -> list[str]:
        rows = (logits.sigmoid() > THRESHOLD).tolist()
        found = (itertools.compress(self.names, row) for row in rows)
        return [" | ".join(name for name in names if name not in UNUSED_TAGS) for names in found]

    def write(self, seen: Tensor, tags: list[str]) -> list[list[int]]:
        texts = ([ENCODER_START, *bert.tokenize(t, TAG_TOKENS - 1)[1:], bert.END] for t in tags)
        ids = torch.tensor([t + [0] * (TAG_TOKENS - len(t)) for t in texts], device=seen.device)
        tokens, unpadded = self.encoder.embed(ids), ids[:, None, None] > 0
        for layer in self.encoder.layers:
            tokens = layer(tokens, seen, HEADS, attn_mask=unpadded)
        prompts = ids.new_tensor([[DECODER_START, *bert.tokenize(PROMPT, LONGEST)[1:]]] * len(ids))
        return beam_search(self._step(tokens), prompts, bert.END, BEAMS, SHORTEST, LONGEST).tolist()

    def _step(self, context: Tensor) -> Step:
        """The decoder reads all of `context`, the padding's states too."""
        layers = _reading(self.decoder.layers, context)
        past: dict[bert.BertLayer, bert.Memory] = {}

        def step(ids: Tensor, parents: Tensor) -> Tensor:
            known = ids.shape[1] - 1 if past else 0
            tokens = self.decoder.embed(ids[:, known:], known)
            for layer, cross, memory in layers:
                keys, values = layer.own.memory(tokens)
                if known:
                    keys = torch.cat([past[layer][0][parents], keys], 1)
                    values = torch.cat([past[layer][1][parents], values], 1)
                past[layer] = keys, values
                tokens = layer.own.read(tokens, past[layer], HEADS, is_causal=not known)
                # An image's beams share its memory, so they ask as one sequence.
                joined = cross.read(tokens.view(len(context), -1, tokens.shape[-1]), memory, HEADS)
                tokens = layer.feed_forward(joined).view(tokens.shape)
            return self.predict(self.norm(self.transform(tokens[:, -1])))

        return step
