import pytest

from .serving import served, write_plain


@pytest.fixture
def workspace(tmp_path):
    return write_plain(tmp_path / "work space é" / "plain").parent


@pytest.fixture
def client(workspace):
    with served(workspace) as client:
        yield client
