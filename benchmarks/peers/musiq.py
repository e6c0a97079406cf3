"""VBench's imaging quality, by the `vbench` package's own function on seeded weights."""

from vbench.imaging_quality import MUSIQ, technical_quality

from kinemetric.networks import weights
from support import seeded


def scorers(device):
    model = MUSIQ(pretrained=False)
    model.load_state_dict(seeded.tensors(weights.MUSIQ, full=True))
    model.to(device).eval()
    return {
        "imaging_quality": lambda video, entry: technical_quality(model, [str(video)], device)[0]
    }
