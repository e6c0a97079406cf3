"""Time Kinemetric beside the `vbench` package's own functions, and check that the scores agree.

Both run in this process, on the same clip and cores, in turns, with no cache. Imports and the
loading of networks are left out on both sides. Run it with `make benchmark`.
"""

import contextlib
import io
import statistics
import sys
import time
from pathlib import Path
from typing import Annotated

import clip.model
import timm
import torch
import typer
from vbench import (
    aesthetic_quality,
    background_consistency,
    subject_consistency,
    temporal_flickering,
)

import kinemetric
from kinemetric.book.footage import scikit_video
from kinemetric.engine.device import describe_device, pick_device
from kinemetric.networks import weights
from kinemetric.networks.dino import resize_positions
from kinemetric.video.file import VideoFile

TOLERANCE = 1e-4
FLICKERING = "vbench.temporal_flickering"
SUBJECT = "vbench.subject_consistency"
BACKGROUND = "vbench.background_consistency"
AESTHETIC = "vbench.aesthetic_quality"
FOUR = [FLICKERING, SUBJECT, BACKGROUND, AESTHETIC]
DRIFT = ["vde.subject", "vde.background", "vde.aesthetic"]
DEVICE = pick_device()


def peer_dino():
    """VBench takes DINO's class from GitHub. This is timm's, with DINO's position resize."""
    model = timm.create_model("vit_base_patch16_224.dino", num_classes=0)
    model.load_state_dict(weights.read_tensors(weights.DINO_B16))
    model.eval().to(DEVICE)

    def forward(images):
        tokens = model.patch_embed.proj(images).flatten(2).transpose(1, 2)
        tokens = torch.cat([model.cls_token, tokens], dim=1)
        tokens = tokens + resize_positions(model.pos_embed, *images.shape[-2:], 16)
        return model.norm(model.blocks(tokens))[:, 0]

    return forward


def peer_clip(record):
    """OpenAI's class, at the precision that `clip.load` gives it on this device."""
    model = clip.model.build_model(weights.read_tensors(record)).to(DEVICE)
    return model.float() if DEVICE.type == "cpu" else model


def peer_functions():
    dino, base, large = peer_dino(), peer_clip(weights.CLIP_B32), peer_clip(weights.CLIP_L14)
    head = torch.nn.Linear(768, 1).to(DEVICE)
    head.load_state_dict(weights.read_tensors(weights.LAION_AESTHETIC))
    return {
        SUBJECT: lambda v: subject_consistency.subject_consistency(dino, v, DEVICE, False),
        BACKGROUND: lambda v: background_consistency.background_consistency(
            base, None, v, DEVICE, False
        ),
        AESTHETIC: lambda v: aesthetic_quality.laion_aesthetic(head, large, v, DEVICE),
    }


def ours(video, metrics):
    result = kinemetric.score(video, metrics, cache=False, progress=False)
    return result.scores.set_index("metric")["value"]


def race(repeats, *runners):
    """Each runner's median seconds and last result, the runners taking turns."""
    seconds, results = [[] for _ in runners], [None] * len(runners)
    for _ in range(repeats):
        for index, runner in enumerate(runners):
            start = time.perf_counter()
            with contextlib.redirect_stderr(io.StringIO()):  # VBench's progress bars.
                results[index] = runner()
            seconds[index].append(time.perf_counter() - start)
    return [statistics.median(each) for each in seconds], results


def main(
    video: Annotated[Path | None, typer.Argument(help="An MP4; by default a 720p clip.")] = None,
    repeats: int = 1,
):
    path = video or scikit_video("bigbuckbunny")
    info = VideoFile(path).probe()
    print(f"{path.name}: {info.frames} frames, {info.long_side} by {info.short_side}")
    print(f"{describe_device(DEVICE)}, torch {torch.__version__}\n")
    print(f"{'':34}{'vbench s':>9}{'ours s':>9}{'ratio':>7}{'score difference':>18}")
    differences = []

    def report(label, theirs, mine, difference):
        differences.append(difference)
        print(f"{label:34}{theirs:9.2f}{mine:9.2f}{theirs / mine:7.2f}{difference:18.1e}")

    def compare(name, peer, repeats, label=None):
        (theirs, mine), ((wanted, _), found) = race(
            repeats, lambda: peer([str(path)]), lambda: ours(path, name)
        )
        report(label or name, theirs, mine, abs(wanted - found[name]))
        return theirs, wanted

    # VBench's flickering takes fresh memory for every frame. That is cheaper once the process
    # has held networks, so it is timed both before and after.
    flickering = temporal_flickering.temporal_flickering
    peers = {FLICKERING: compare(FLICKERING, flickering, 9)}
    ours(torch.zeros(2, 64, 64, 3), FOUR)  # Loads our networks.
    peers |= {name: compare(name, peer, repeats) for name, peer in peer_functions().items()}
    compare(FLICKERING, flickering, 9, "flickering, after the networks")

    (four, seven), (_, found) = race(
        repeats, lambda: ours(path, FOUR), lambda: ours(path, FOUR + DRIFT)
    )
    worst = max(abs(wanted - found[name]) for name, (_, wanted) in peers.items())
    report("all four", sum(seconds for seconds, _ in peers.values()), four, worst)
    print(f"{'all four and their three VDEs':34}{'':9}{seven:9.2f}  {seven / four - 1:+.1%}")
    # On a GPU, VBench runs CLIP in float16.
    limit = TOLERANCE if DEVICE.type == "cpu" else 20 * TOLERANCE
    if not all(difference <= limit for difference in differences):
        sys.exit(f"The scores differ by more than {limit}")


if __name__ == "__main__":
    typer.run(main)
