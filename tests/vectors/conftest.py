import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memex_v1.knowledge.vectors.choice import USUAL, Choice
from tests.vectors.mock import Server
from tests.vectors.shelf import Shelf

HUB_CACHE = Path(__file__).parents[2] / ".cache" / "huggingface"


@pytest.fixture(scope="session")
def usual():
    """The real default model's folder. The hub's client reads its settings when it is imported."""
    script = "import sys, memex_v1.knowledge.vectors.folder as f; print(f.download(sys.argv[1]))"
    found = subprocess.check_output(
        [sys.executable, "-c", script, USUAL],
        env=os.environ | {"HF_HOME": str(HUB_CACHE)},
        text=True,
    )
    return Path(found.strip())


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.setenv("HF_HOME", str(HUB_CACHE))
    monkeypatch.delenv("MEMEX_VECTORS_KEY", raising=False)


@pytest.fixture
def folder(usual, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(usual, tmp_path / "my modèl")


@pytest.fixture
def shelf(library, usual):
    """With the default model chosen."""
    library.meaning.choices.make(Choice.local(str(usual)))
    return Shelf(library)


@pytest.fixture
def server(usual):
    with Server(usual) as server:
        yield server
