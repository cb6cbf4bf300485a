"""AMD's own library as a second opinion, and unmodified monitors."""

import ctypes
import json
import re
import time

import pynvml
import pytest

from guest.card import plug
from guest.messages import messages
from guest.models import CARDS, MI210, RX_6900_XT, RX_7900_XTX
from guest.monitor import handle, monitor_round
from guest.programs import USER, output, start
from guest.rocm_smi import RocmSmi
from guest.work import MIB, Compute, Graphics


@pytest.mark.parametrize("model", [*CARDS, MI210], ids=str)
def test_rocm_smi_agrees(model):
    card = plug(model)
    Compute(card, 500)
    gpu, rocm = handle(), RocmSmi()
    for load, celsius in (80, 66), (0, 35):
        card.steer(load=load, celsius=celsius)
        assert monitor_round(gpu) == rocm.monitor_round()
    assert pynvml.nvmlDeviceGetPowerManagementDefaultLimit(gpu) == (
        rocm.number("power_cap_default") / 1000
    )
    highest, lowest = ctypes.c_uint64(), ctypes.c_uint64()
    rocm.fill(lowest, "power_cap_range", 0, ctypes.byref(highest))
    limits = pynvml.nvmlDeviceGetPowerManagementLimitConstraints(gpu)
    assert limits == [lowest.value // 1000, highest.value // 1000]


def test_a_round_takes_at_most_half_of_rocm_smi_s_messages():
    card = plug(RX_6900_XT, load=80)
    card.keep_awake()
    gpu, rocm = handle(), RocmSmi()
    assert messages(card, lambda: monitor_round(gpu)) <= messages(card, rocm.monitor_round) / 2


@pytest.fixture
def card():
    return plug(RX_7900_XTX, load=80, celsius=66)


@pytest.fixture
def users(card):
    """A game with 300 MiB, and a computation with 1024."""
    game = start(lambda: Graphics(card, 300).draw(), USER)
    return game.pid, start(lambda: Compute(card, 1024), USER).pid


def test_nvitop(card, users):
    table = re.sub(" +", " ", output("python3 -m nvitop --once --no-unicode", USER))
    used = round(int(card.read("mem_info_vram_used")) / MIB)
    assert "RX 7900 XTX" in table
    assert re.search(rf"\| 25% 66C P0 236W / 290W \| {used}MiB / 23.98GiB \| 80% Default", table)
    assert re.search(rf"\| 0 {users[0]} G user 30\d\.\dMiB ", table)
    assert re.search(rf"\| 0 {users[1]} C user 1024MiB ", table)


def test_gpustat(card, users):
    (gpu,) = json.loads(output("python3 -m gpustat --json", USER))["gpus"]
    wanted = {
        "name": "AMD Radeon RX 7900 XTX",
        "temperature.gpu": 66,
        "fan.speed": 25,
        "utilization.gpu": 80,
        "power.draw": 236,
        "enforced.power.limit": 290,
        "memory.used": int(card.read("mem_info_vram_used")) >> 20,
        "memory.total": 24560,
    }
    assert {name: gpu[name] for name in wanted} == wanted
    held = {process["pid"]: process["gpu_memory_usage"] for process in gpu["processes"]}
    assert held == {users[0]: pytest.approx(302, abs=2), users[1]: 1024}


def test_codecarbon_measures_a_job_on_a_card_that_was_asleep(card):
    from codecarbon import OfflineEmissionsTracker

    card.steer(load=0)
    tracker = OfflineEmissionsTracker(
        country_iso_code="FRA", save_to_file=False, measure_power_secs=5, log_level="error"
    )
    card.fall_asleep()
    tracker.start()
    time.sleep(3)
    start(lambda: Compute(card), USER)
    card.steer(load=100)
    time.sleep(10)
    card.steer(load=50)
    time.sleep(10)
    tracker.stop()
    record = tracker.final_emissions_data
    assert record.gpu_model == "1 x AMD Radeon RX 7900 XTX"
    assert record.gpu_energy * 3.6e6 == pytest.approx(10 * 290 + 10 * 155, rel=0.02)
