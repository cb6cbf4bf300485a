"""The tests that `make test` runs on /dev/dxg's stand-in, here on the DLLs."""

import pytest

from gpus.wddm.test_capture import *
from gpus.wddm.test_listing import *
from gpus.wddm.test_readings import *
from gpus.wddm.test_selftest import *


@pytest.fixture
def host(windows):
    return windows
