import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memex_v1.knowledge.vectors.config import DEFAULT_MODEL, VectorConfig
from tests.vectors.mock import Server
from tests.vectors.samples import SampleNotes

HUB_CACHE = Path(__file__).parents[2] / ".cache" / "huggingface"


@pytest.fixture(scope="session")
def default_model():
    """The real default model's folder. A new process fetches it, as HF_HOME is read on import."""
    script = (
        "import sys, memex_v1.knowledge.vectors.model_files as f; print(f.download(sys.argv[1]))"
    )
    found = subprocess.check_output(
        [sys.executable, "-c", script, DEFAULT_MODEL],
        env=os.environ | {"HF_HOME": str(HUB_CACHE)},
        text=True,
    )
    return Path(found.strip())


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.setenv("HF_HOME", str(HUB_CACHE))
    monkeypatch.delenv("MEMEX_VECTORS_KEY", raising=False)


@pytest.fixture
def folder(default_model, tmp_path):
    """A copy of the default model's folder, which a test may change."""
    return shutil.copytree(default_model, tmp_path / "my modèl")


@pytest.fixture
def samples(manager, default_model):
    """An empty set of facts, with the default model chosen."""
    manager.semantic.configs.save(VectorConfig.local(str(default_model)))
    return SampleNotes(manager)


@pytest.fixture
def server(default_model):
    with Server(default_model) as server:
        yield server
