import pytest

from tests.agent.support import Session
from tests.kb.support import Store


@pytest.fixture
def store(project, git):
    """A new knowledge base in a repository with nothing left to commit."""
    made = Store(project)
    git("add", "-A")
    git("commit", "-qm", "Start")
    return made


@pytest.fixture
def session(store):
    return Session(store)
