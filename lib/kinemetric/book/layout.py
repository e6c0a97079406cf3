"""Where things are in the repository that the book is built from."""

from pathlib import Path

from kinemetric.errors import SetupError

DEFAULT_PROFILE = "laptop"
PROFILE_OF_NETWORKS = {"portable": DEFAULT_PROFILE, "official": "full"}
# The output metadata through which a notebook tells `make reproduce` what to list at the end.
PROBLEM = "kinemetric_problem"


def repository() -> Path:
    """The checkout that holds the working folder. JupyterLab starts a kernel in `notebooks/`."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "book" / "_toc.yml").exists():
            return folder
    raise SetupError("Run the notebooks from inside a clone of Kinemetric's repository.")


def results_folder(profile: str, chapter: str) -> Path:
    return Path("data", "results", profile, chapter)
