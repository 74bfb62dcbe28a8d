import os
import tempfile

import pytest

from moot_agent import frameworks


@pytest.fixture(autouse=True)
def private_storage(tmp_path, monkeypatch):
    """What an agent process gives CrewAI, undone after each test."""
    environment = dict(os.environ)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    os.environ["HOME"] = str(tmp_path)
    frameworks.isolate_crewai(tmp_path / "crewai")
    yield
    os.environ.clear()
    os.environ.update(environment)
