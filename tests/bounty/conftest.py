from datetime import UTC, datetime

import pytest

from tests.bounty.support import NOW
from vouch_core import clock
from vouch_core.bounty.desk import BountyDesk
from vouch_core.kb.setup import initialise


@pytest.fixture
def desk(project):
    with clock.fixed_at(datetime.fromtimestamp(NOW, UTC)):
        yield BountyDesk(initialise(project)[0])
