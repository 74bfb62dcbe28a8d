import pytest

from tests.catalog.packs import Packs


@pytest.fixture
def packs(tmp_path):
    return Packs(tmp_path)
