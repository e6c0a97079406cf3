import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import kinemetric
from kinemetric import cli
from support import judge
from support import tiny as tiny_networks
from support.videos import panning, write_video

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """No test reads another's signals, or leaves seeded networks' values in the user's cache."""
    monkeypatch.setenv("KINEMETRIC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    # Nor does one spend the user's money.
    for name in [n for n in os.environ if n.startswith(("OPENAI_", "WORLDFOUNDRY_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def server(monkeypatch):
    with judge.serving() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", judge.KEY)
        yield running


@pytest.fixture
def tiny(monkeypatch):
    kinemetric.unload()
    tiny_networks.install(monkeypatch)
    yield
    kinemetric.unload()


@pytest.fixture
def runs(tmp_path):
    """Two models' folders, of two videos each."""
    for seed, name in enumerate(["a/0", "a/1", "b/0", "b/1"]):
        write_video(tmp_path / f"{name}.mp4", panning(33, seed))
    return [tmp_path / "a", tmp_path / "b"]


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `kinemetric` in this process. Gives the exit status and everything printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["kinemetric", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code or 0, "".join(capsys.readouterr())

    return run
