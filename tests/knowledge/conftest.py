import pytest

from tests.kb.support import Store


@pytest.fixture
def store(project):
    return Store(project)
