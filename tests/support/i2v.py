"""A small benchmark laid out as VBench-I2V's, and DreamSim's files as its makers pack them."""

import json
import shutil

import torch
from matplotlib import cbook
from PIL import Image
from safetensors.torch import save_file

from kinemetric.networks import weights
from kinemetric.suites.vbench_i2v.camera import MOTIONS
from support import shots, tiny
from support.videos import carphone, write_video

LIKENESS = ["i2v_subject", "i2v_background"]


def lossless(path, frames):
    return write_video(path, frames, codec="png", pixels="rgba")


def write_benchmark(folder):
    """`videos`, `prompts.json` and the crops. A prompt's second video does what is not asked."""
    (crops := folder / "vbench2_beta_i2v/data/crop/8-5").mkdir(parents=True)
    shutil.copy(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False), crops / "a woman.jpg")
    Image.fromarray(carphone()[0]).save(crops / "a man.png")
    picture = shots.photograph()
    videos = {
        "a man-0": carphone()[:90:30],
        "a man-1": carphone()[60::30, :, :121],
        "a woman-0": shots.shot(picture, "zoom_in", 0.3, 3, (400, 470)),
    }
    entries = [
        {
            "prompt_en": path.stem,
            "dimension": [*LIKENESS, "temporal_flickering"],
            "image_name": path.name,
        }
        for path in sorted(crops.iterdir())
    ]
    for number, (motion, phrase) in enumerate(MOTIONS.items()):
        prompt = f"a woman, {phrase}"
        entries.append(entries[1] | {"prompt_en": prompt, "dimension": ["camera_motion"]})
        for take, made in enumerate([motion, [*MOTIONS][number - 3]][: 1 + number % 2]):
            videos[f"{prompt}-{take}"] = shots.shot(picture, made, 0.06, 3, (160, 128))
    for name, frames in videos.items():
        lossless(folder / "videos" / f"{name}.mp4", frames)
    (folder / "prompts.json").write_text(json.dumps(entries))


def write_dreamsim(folder, full=False):
    (folder / "ensemble_lora").mkdir(parents=True)
    for record in (weights.DREAMSIM_CLIP, weights.DREAMSIM_OPEN_CLIP):
        torch.save({"state_dict": tiny.tensors(record, full)}, folder / record.file.path)
    save_file(tiny.tensors(weights.DREAMSIM_LORA, full), folder / weights.DREAMSIM_LORA.file.path)
    settings = {key: int(n) for key, n in tiny.tensors(weights.DREAMSIM_SETTINGS).items()}
    settings |= {"peft_type": "LORA", "target_modules": ["qkv"], "bias": "none"}
    settings |= {"lora_dropout": 0.3, "task_type": None}
    (folder / weights.DREAMSIM_SETTINGS.file.path).write_text(json.dumps(settings))
