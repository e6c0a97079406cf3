"""RAFT (Teed and Deng, 2020) on torchvision's blocks, giving only its last flow."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.correlation import CELL, ENCODER_NAMES, Correlation
from kinemetric.networks.maps import laid_out, use_quick_norms
from kinemetric.networks.weights import Weights

ITERATIONS = 20
RADIUS = 4
RENAMES = {
    r"^module\.": "",
    r"^fnet": "feature_encoder",
    r"^cnet": "context_encoder",
    **ENCODER_NAMES,
    r"\.encoder\.convc(\d)": r".motion_encoder.convcorr\1.0",
    r"\.encoder\.convf(\d)": r".motion_encoder.convflow\1.0",
    r"\.encoder\.conv\.": ".motion_encoder.conv.0.",
    r"\.gru\.(conv[zrq])(\d)": r".recurrent_block.convgru\2.\1",
    r"^update_block\.mask\.0": "mask_predictor.convrelu.0",
    r"^update_block\.mask\.2": "mask_predictor.conv",
}


def _gate(context: Tensor, *layers: nn.Conv2d) -> Callable[[Tensor, Tensor], Tensor]:
    """Layers that read state, context and motion. The context's share is the same at each step."""
    state, fixed, motion = torch.cat([layer.weight for layer in layers]).chunk(3, 1)
    convolve = partial(functional.conv2d, padding=layers[0].padding)
    share = convolve(context, fixed, torch.cat([layer.bias for layer in layers]))  # type: ignore[misc]
    weight = laid_out(torch.cat([state, motion], 1))
    return lambda *inputs: convolve(torch.cat(inputs, 1), weight).add_(share)


class Raft:
    """Takes B x 3 x H x W images in -1..1, whose sides are multiples of 8."""

    def __init__(self, weights: Weights, device: torch.device) -> None:
        from torchvision.models.optical_flow import raft_large

        # Each `norm3` is stored a second time, as `downsample.1`.
        with Checkpoint(weights, device, r"(?!.*\.norm3\.)", RENAMES) as checkpoint:
            self.model = checkpoint.fill(raft_large)
        use_quick_norms(self.model)

    def features(self, images: Tensor) -> Tensor:
        return self.model.feature_encoder(laid_out(images))

    def __call__(self, images: Tensor, source: Tensor, target: Tensor) -> Tensor:
        """B x 2 x H x W flow from `images`, given their features and those of the next frames."""
        update = self.model.update_block
        state, context = self.model.context_encoder(laid_out(images)).chunk(2, 1)
        state, context = state.tanh(), context.relu()
        passes = [
            (_gate(context, unit.convz, unit.convr), _gate(context, unit.convq))
            for unit in update.recurrent_block.children()
        ]
        matches = Correlation(target, RADIUS).of(source)
        flow = torch.zeros_like(state[:, :2], dtype=torch.float32)
        for _ in range(ITERATIONS):
            motion = update.motion_encoder(flow, matches(flow)).to(state.dtype)
            for gates, proposal in passes:
                change, reset = gates(state, motion).sigmoid_().chunk(2, 1)
                state = state.lerp(proposal(reset * state, motion).tanh_(), change)
            flow += update.flow_head(state)
        # Each pixel's flow is a mixture of those of the nine cells around it.
        mixture = self.model.mask_predictor(state).float().unflatten(1, (9, -1)).softmax(1)
        around = functional.unfold(CELL * flow, 3, padding=1).view(-1, 2, 9, 1, *flow.shape[-2:])
        return functional.pixel_shuffle((mixture[:, None] * around).sum(2).flatten(1, 2), CELL)
