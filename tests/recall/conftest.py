import pytest

from tests.kb.support import Store
from tests.recall.support import Files


@pytest.fixture
def store(project):
    return Store(project)


@pytest.fixture
def files(project):
    return Files(project)
