import pytest

from testbed import wddm
from testbed.wddm.hosts import Wsl


@pytest.fixture(scope="session")
def dxg(tmp_path_factory):
    return wddm.build_dxg(tmp_path_factory.mktemp("dxg"))


@pytest.fixture
def wsl(tmp_path, dxg):
    host = Wsl(tmp_path, dxg)
    yield host
    host.end()


@pytest.fixture
def host(wsl):
    """The tests that take it run again under Wine, from heavy/windows/test_wddm.py."""
    return wsl
