import shutil

import pytest

from support.book import ROOT


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A copy of what the book is built from, as the working folder."""
    unbuilt = shutil.ignore_patterns("_build", "generated", "yours")
    for name in ("book", "data", "notebooks", "profiles"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=unbuilt)
    monkeypatch.chdir(tmp_path)
    return tmp_path
