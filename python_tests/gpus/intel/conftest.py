import pytest

from testbed.vendors import add_intel


@pytest.fixture(params=["i915", "xe"])
def driver(request):
    return request.param


@pytest.fixture
def arc(machine, driver):
    return add_intel(machine, driver)
