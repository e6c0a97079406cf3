"""The videos that VBench's authors released, for the models that have a published row."""

import logging
from pathlib import Path

from kinemetric.datasets import datasets_folder, unpack
from kinemetric.errors import UnavailableError

log = logging.getLogger(__name__)

ADDRESS = "https://drive.google.com/uc?id={}"
MODELS = {
    "ModelScope": "1UH2-lALFShjBywyImjDPPHTpE43eoMQE",
    "LaVie": "1hviZzsInIgJA96ppVj4B2DHhTZWeM4nc",
    "Show-1": "1QOInCcCI04LQ38BiY0o4oLehAFQfiVh2",
    "Gen-2": "1tPL_PMmnBM4518UNiu52nhQCbUmF0A8q",
    "VideoCrafter-2.0": "17podJKS0tbfUS8dVAPNyDv4vYo4dIDqL",
    "AnimateDiff-V2": "1a9dPyArEWt61NS3E2VDws8wMAXI-MX04",
}


def released_videos(model: str) -> Path:
    """The folder that its archive unpacks to. A download that is cut off goes on next time."""
    import gdown

    if (folder := datasets_folder() / "VBench" / model).exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    address, download = ADDRESS.format(MODELS[model]), folder.with_name(f"{model}.download")
    log.warning("Fetching %s's videos; the bar states their size before they come", model)
    try:
        gdown.download(address, str(download), use_cookies=False, resume=True)
    except Exception as error:  # The client's failures share no base class.
        raise UnavailableError(
            f"Cannot get {model}'s videos ({type(error).__name__}). Download {address}, and name "
            f"the archive under `videos`, as {{{model!r}: path}}.",
            needs=f"{model}'s videos from Google Drive",
        ) from error
    unpack(download, folder)
    download.unlink()
    return folder
