"""The numbers in DreamSim's adapter_config.json. Its alpha here is made up."""

import torch


def tensors(full=False):
    return {"r": torch.tensor(16), "lora_alpha": torch.tensor(8)}
