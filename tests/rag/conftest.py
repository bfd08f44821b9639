import pytest

from tests.support.asking import Shelf


@pytest.fixture
def ask(tmp_path):
    return Shelf(tmp_path)
