"""DreamSim's ensemble (Fu et al., 2023): DINO, CLIP and OpenCLIP, each with a low-rank update."""

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks import weights as table
from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.dino import VisionTransformer
from kinemetric.networks.weights import Weights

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

    def __call__(self, for_dino: Tensor, for_clip: Tensor) -> Tensor:
        """B x 3 x 224 x 224 images, normalised for each, to B x D centred unit embeddings."""
        dino, *clips = self.members
        joined = torch.cat([dino(for_dino), *(each(for_clip) for each in clips)], dim=1).float()
        return functional.normalize(joined - joined.mean(1, keepdim=True))
