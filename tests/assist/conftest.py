import pytest

from tests.assist.service import service_in


@pytest.fixture
def service(project):
    with service_in(project) as service:
        yield service
