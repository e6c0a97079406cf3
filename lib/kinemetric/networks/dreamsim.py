"""DreamSim's ensemble (Fu et al., 2023): DINO, CLIP and OpenCLIP, each with a low-rank update."""

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks import weights as table
from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.dino import VisionTransformer
from kinemetric.networks.weights import Weights
from kinemetric.video import resize

# Each backbone, with its norms' epsilon and whether it uses QuickGELU.
BACKBONES = {
    table.DINO_B16: (1e-6, False),
    table.DREAMSIM_CLIP: (1e-5, True),
    table.DREAMSIM_OPEN_CLIP: (1e-5, False),
}
RENAMES = {r"^base_model\.model\.extractor_list\.(\d)\.model": r"\1"}


class DreamSim:
    def __init__(self, updates: Weights, device: torch.device) -> None:
        self.members = []
        settings = Checkpoint(table.DREAMSIM_SETTINGS, device)
        scale = settings.take("lora_alpha") / settings.take("r")
        with Checkpoint(updates, device, renames=RENAMES) as lora:
            for number, (weights, options) in enumerate(BACKBONES.items()):
                with Checkpoint(weights, device) as backbone:
                    for block in backbone.numbered("blocks.{}"):
                        layer = f"{block}.attn.qkv"
                        down, up = (lora.take(f"{number}.{layer}.lora_{n}.weight") for n in "AB")
                        merged = backbone.take(f"{layer}.weight") + scale * up @ down
                        backbone.put(f"{layer}.weight", merged)
                    self.members.append(VisionTransformer(backbone, *options))
        # DINO's class token is read before its last norm.
        self.members[0].transformer.norm = lambda tokens: tokens

    def __call__(self, images: Tensor) -> Tensor:
        """B x 3 x 224 x 224 in 0..255 to B x D embeddings, centred and of unit length."""
        dino, *clips = self.members
        for_clip = resize.normalise(images, resize.CLIP)
        parts = dino(resize.normalise(images, resize.IMAGENET)), *(each(for_clip) for each in clips)
        joined = torch.cat(parts, dim=1).float()
        return functional.normalize(joined - joined.mean(1, keepdim=True))
