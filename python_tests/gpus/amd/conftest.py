import pytest

from testbed.drivers import live_machine


@pytest.fixture
def laptop():
    """A modelled RX 6600 that is asleep. Under Linux 6.12, a read of any sensor wakes it."""
    with live_machine("6.12", "Rx6600") as machine:
        yield machine
