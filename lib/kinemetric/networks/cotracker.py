"""CoTracker 2 and 3 (Karaev et al., 2024), on the layers of the `cotracker` package.

The package's predictor holds every frame's correlations at once. Here frames are encoded as they
arrive and points are matched a few at a time, which gives the same tracks in far less memory.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from types import FunctionType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.correlation import Correlation
from kinemetric.networks.maps import laid_out, use_quick_norms
from kinemetric.networks.transformer import CPU_TOKENS_PER_BATCH, attend, dense
from kinemetric.networks.weights import Weights

CANVAS = (384, 512)
STRIDE = 4
ITERATIONS = 6
VISIBLE_ABOVE = 0.9
LEVELS, RADIUS = 4, 3
WINDOW, OVERLAP = 8, 4
GPU_TOKENS_PER_BATCH = 65_536


class Call(nn.Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.forward = function


def _per_batch(tokens: Tensor, length: int) -> int:
    return max(1, (CPU_TOKENS_PER_BATCH if tokens.is_cpu else GPU_TOKENS_PER_BATCH) // length)


def _fused_attention(layer: Any) -> Call:
    def run(tokens: Tensor, context: Tensor | None = None, attn_bias: None = None) -> Tensor:
        key, value = layer.to_kv(tokens if context is None else context).chunk(2, -1)
        return layer.to_out(attend(layer.to_q(tokens), key, value, key.shape[-1] // layer.heads))

    return Call(run)


def _in_batches(block: nn.Module) -> Call:
    """Every query is on the first frame, so no attention mask would hide anything."""

    def run(*tokens: Tensor, mask: object = None) -> Tensor:
        size = _per_batch(tokens[0], max(each.shape[1] for each in tokens))
        parts = zip(*(each.split(size) for each in tokens), strict=True)
        return torch.cat([block(*part) for part in parts])

    return Call(run)


class CoTracker:
    """Points are N x 2 on the canvas. Tracks are T x N x 3: x, y, and 1 where it is visible."""

    def __init__(self, weights: Weights, device: torch.device, **version: Any) -> None:
        from cotracker.models.build_cotracker import build_cotracker

        with Checkpoint(weights, device) as checkpoint:
            self.model: Any = checkpoint.fill(lambda: build_cotracker(**version))
        self.model.fnet.to(memory_format=torch.channels_last)
        use_quick_norms(self.model.fnet)
        for parent in list(self.model.modules()):
            if hasattr(parent, "fc1"):
                first = dense(parent.fc1.weight, parent.fc1.bias, "gelu", parent.act.approximate)
                parent.fc1, parent.act = Call(first), nn.Identity()
            for name, child in parent.named_children():
                if isinstance(child, nn.Linear):
                    setattr(parent, name, Call(dense(child.weight, child.bias)))
                elif hasattr(child, "to_kv"):
                    setattr(parent, name, _fused_attention(child))
        for blocks in self.model.updateformer.children():
            if isinstance(blocks, nn.ModuleList):
                for number, block in enumerate(blocks):
                    blocks[number] = _in_batches(block)

    def encode(self, image: Tensor) -> Tensor:
        """A 1 x 3 x H x W frame in 0..255 to its features, 128 x 96 x 128."""
        image = functional.interpolate(image, CANVAS, mode="bilinear", align_corners=True)
        return self.model.fnet(2 * (image / 255) - 1)[0]


def _tracks(places: Tensor, logits: Tensor) -> Tensor:
    visible = logits.sigmoid() > VISIBLE_ABOVE
    return torch.cat([places * STRIDE, visible[..., None]], dim=-1)


class NearbyMatches:
    """Takes the place of the package's `CorrBlock`, which multiplies every cell by every point."""

    def __init__(self, maps: Tensor, **_: object) -> None:
        self._correlation = Correlation(laid_out(maps[0]), RADIUS, "replicate")

    def corr(self, points: Tensor) -> None:
        self._correlation.of(points[0].mT, reused=False)

    def sample(self, places: Tensor) -> Tensor:
        return self._correlation.around(*places[0].unbind(-1)).transpose(0, 1)


class CoTracker2(CoTracker):
    def __init__(self, weights: Weights, device: torch.device) -> None:
        super().__init__(weights, device, v2=True, window_len=WINDOW)
        # On a copy of the method, so that the package stays as it is for its other users.
        method = type(self.model).forward_window
        copy = FunctionType(method.__code__, method.__globals__ | {"CorrBlock": NearbyMatches})
        self._window = partial(copy, self.model)

    def follow(self, points: Tensor) -> "SlidingWindow":
        return SlidingWindow(self.model, self._window, points)


class SlidingWindow:
    """Holds eight frames, whatever the video's length."""

    def __init__(self, model: Any, window: Callable[..., Any], points: Tensor) -> None:
        self._model, self._window = model, window
        self._maps: list[Tensor] = []
        self._places = (points / STRIDE)[None]
        self._logits = torch.full_like(self._places[..., 0], 10)
        self._appearance: Tensor | None = None
        self._done: list[Tensor] = []

    def add(self, features: Tensor) -> None:
        if len(self._maps) == WINDOW:
            self._done.append(self._refine()[:-OVERLAP])
            self._maps = self._maps[-OVERLAP:]
        self._maps.append(features)

    def finish(self) -> Tensor:
        return torch.cat([*self._done, self._refine()[: len(self._maps)]])

    def _refine(self) -> Tensor:
        def padded(frames: Tensor | list[Tensor]) -> Tensor:
            return torch.stack([frames[min(i, len(frames) - 1)] for i in range(WINDOW)])[None]

        maps = padded([each.movedim(0, -1) for each in self._maps]).movedim(-1, 2)
        places = padded(self._places)
        everywhere = torch.ones_like(places[..., 0], dtype=torch.bool)
        fresh = everywhere.clone()
        if self._appearance is None:
            start = places[:, 0]
            self._appearance = self._model.get_track_feat(maps, 0 * start[..., 0], start)
        else:
            fresh[:, :OVERLAP] = False
        steps, logits = self._window(
            maps,
            places,
            self._appearance.repeat(1, WINDOW, 1, 1),
            padded(self._logits)[..., None],
            fresh[..., None],
            everywhere,
            ITERATIONS,
        )
        places = steps[-1][0] / STRIDE
        self._places, self._logits = places[-OVERLAP:], logits[0, -OVERLAP:]
        return _tracks(places, logits[0])


class CoTracker3(CoTracker):
    def __init__(self, weights: Weights, device: torch.device) -> None:
        super().__init__(weights, device, offline=True, window_len=60)
        # Applied to each batch of points as it is made, so the wide tokens never exist at once.
        self._narrow = self.model.updateformer.input_transform
        self.model.updateformer.input_transform = nn.Identity()

    def track(self, features: Sequence[Tensor], points: Tensor) -> Tensor:
        levels = [torch.stack(level) for level in zip(*map(_pyramid, features), strict=True)]
        start = (points / STRIDE)[:, None]
        templates = [
            _patches(level[:1], start / 2**depth)[:, 0] for depth, level in enumerate(levels)
        ]
        # Per point and frame: x, y, and the logits of visibility and confidence.
        state = functional.pad(start, (0, 2)).repeat(1, len(features), 1)
        size = _per_batch(state, 4 * len(features))
        for _ in range(ITERATIONS):
            parts = zip(*(each.split(size) for each in (state, *templates)), strict=True)
            tokens = torch.cat([self._tokens(levels, *part) for part in parts])
            state += self.model.updateformer(tokens[None])[0]
        return _tracks(state[..., :2], state[..., 2]).transpose(0, 1)

    def _tokens(self, levels: Iterable[Tensor], state: Tensor, *templates: Tensor) -> Tensor:
        from cotracker.models.core.cotracker.cotracker3_online import posenc

        places = state[..., :2]
        matches = []
        for depth, (level, template) in enumerate(zip(levels, templates, strict=True)):
            similarity = _patches(level, places / 2**depth).flatten(1, 2) @ template.mT
            matches.append(self.model.corr_mlp(similarity.view(*places.shape[:2], -1)))
        steps = places.diff(dim=1) / places.new_tensor(CANVAS[::-1]) * STRIDE
        around = [functional.pad(-steps, (0, 0, 0, 1)), functional.pad(steps, (0, 0, 1, 0))]
        motion = posenc(torch.cat(around, dim=-1), min_deg=0, max_deg=10)
        tokens = torch.cat([state[..., 2:], *matches, motion], dim=-1)
        return self._narrow(tokens.add_(self.model.interpolate_time_embed(tokens, state.shape[1])))


def _pyramid(features: Tensor) -> Iterator[Tensor]:
    """Unit features at four scales, each H x W x C."""
    features = functional.normalize(features[None], eps=1e-6)
    for _ in range(LEVELS):
        yield features[0].movedim(0, -1)
        features = functional.avg_pool2d(features, 2)


def _patches(maps: Tensor, centres: Tensor) -> Tensor:
    """T x H x W x C maps, read bilinearly around N x T x 2 centres, to N x T x 49 x C."""
    frames, height, width, channels = maps.shape
    offsets = torch.arange(-RADIUS, RADIUS + 2, device=maps.device)
    corners = centres.floor()
    # Each is N x T x 7 x 2: the two neighbours of each place along one axis.
    columns, rows = (
        (corners[..., axis, None].int() + offsets).clamp(0, length - 1).unfold(-1, 2, 1)
        for axis, length in enumerate((width, height))
    )
    rows = (rows + height * torch.arange(frames, device=maps.device)[:, None, None]) * width
    cells = columns[..., :, None, :, None] + rows[..., None, :, None, :]
    shares = torch.stack([1 - (centres - corners), centres - corners], dim=-1)
    shares = shares[..., 0, :, None] * shares[..., 1, None, :]
    read = functional.embedding_bag(
        cells.reshape(-1, 4),
        maps.view(-1, channels),
        mode="sum",
        per_sample_weights=shares[:, :, None, None].expand(cells.shape).reshape(-1, 4),
    )
    return read.view(*centres.shape[:2], -1, channels)
