import pytest

from tests.kb.support import Store


@pytest.fixture
def store(project):
    """A new knowledge base of ours, with one source to cite."""
    return Store(project)
