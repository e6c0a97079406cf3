"""The ten dimensions, and how nine of them enter the leaderboard's totals."""

from kinemetric.suites.vbench import dimensions as plain
from kinemetric.suites.vbench.dimensions import Column, Part

PAPER = "VBench++ (Huang et al., 2024)"
SUBJECT, BACKGROUND, CAMERA = "i2v_subject", "i2v_background", "camera_motion"

I2V = {
    SUBJECT: Column(SUBJECT, 246, plain.QUALITY["subject_consistency"].low),
    BACKGROUND: Column(BACKGROUND, 109, plain.QUALITY["background_consistency"].low),
    CAMERA: Column(CAMERA, 763, weight=0.1),
}
_PROMPTS = {
    "subject_consistency": 246,
    "background_consistency": 109,
    "motion_smoothness": 246,
    "dynamic_degree": 246,
}
DIMENSIONS = I2V | {
    name: column._replace(prompts=_PROMPTS.get(name, 355)) for name, column in plain.QUALITY.items()
}
QUALITY = {name: DIMENSIONS[name] for name in plain.QUALITY if name != "temporal_flickering"}
IMAGED = {SUBJECT, BACKGROUND}
COMPANIONS = {name: f"{name}_sustained" for name in IMAGED}
PARTS = {"I2V": Part(0.5, I2V), "Quality": Part(0.5, QUALITY)}
