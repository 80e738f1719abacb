"""`released-0.1.0.tar.xz` holds tiny made-up inputs, and what Emberline 0.1.0 wrote from them.

Users keep such files, so it is never made again. Reports and long tables were cut from it, and
`answers.json` has that release's probabilities for each spread model.
"""

import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path, monkeypatch):
    """Work in a fresh copy, under a name with a space and an accent."""
    folder = tmp_path / "mes données"
    with tarfile.open(Path(__file__).with_name("released-0.1.0.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    monkeypatch.chdir(folder)
    return folder
