"""What tests/drivers takes the driver to do, checked against the driver. omnivml has no part here."""

import errno
import time
from pathlib import Path

import pytest

from guest.card import LINUX, plug
from guest.models import MI210, RADEON_680M, RX_6900_XT
from guest.programs import Program
from guest.work import Graphics, kfd_id

IS_RECENT = LINUX >= (7, 2)
SENSORS = (
    "gpu_busy_percent",
    "gpu_metrics",
    "hwmon/*/temp1_input",
    "hwmon/*/power1_cap",
    "pp_dpm_sclk",
)


def error_of(work, *arguments):
    try:
        work(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    return None


@pytest.mark.parametrize("name", SENSORS)
def test_a_sensor_wakes_a_card_only_on_older_kernels(name):
    card = plug()
    card.fall_asleep()
    error = error_of(card.path(name).read_bytes)
    assert (error, card.firmware()["wakes"]) == (("EBUSY", 0) if IS_RECENT else (None, 1))


def test_what_is_kept_in_memory_wakes_nothing():
    card = plug()
    client = Graphics(card, 100)
    card.fall_asleep()
    for name in "mem_info_vram_used", "unique_id", "vbios_version", "hwmon/*/temp1_crit":
        assert card.read(name)
    assert kfd_id(card)
    assert "drm-memory-vram:" in Path(f"/proc/self/fdinfo/{client.fd}").read_text()
    assert card.firmware()["wakes"] == 0


def test_a_read_restarts_the_timer():
    card = plug()
    delay = int(card.read("power/autosuspend_delay_ms")) / 1000
    for _ in range(4):
        card.read("gpu_busy_percent")
        time.sleep(delay - 1)
    assert card.firmware()["sleeps"] == 0
    # The kernel may let the timer run a quarter longer.
    time.sleep(1 + delay / 4 + 0.5)
    assert card.is_asleep()


def test_a_read_fails_during_a_reset():
    card = plug()
    Program(card.reset)
    time.sleep(0.2)
    assert error_of(card.read, "gpu_busy_percent") == ("EBUSY" if IS_RECENT else "EPERM")


def test_a_sensor_whose_message_fails_is_called_unsupported():
    card = plug()
    card.refuse("TransferTableSmu2Dram", times=100)
    for name in "gpu_busy_percent", "hwmon/*/temp1_input", "hwmon/*/power1_average":
        assert error_of(card.read, name) == "ENOTSUP"
    assert error_of(card.path("gpu_metrics").read_bytes) == "EIO"


def test_a_fan_s_duty_needs_manual_control():
    card = plug()
    automatic = card.read("hwmon/*/pwm1")
    assert error_of(card.write, "hwmon/*/pwm1", 128) == "EINVAL"
    card.write("hwmon/*/pwm1_enable", 1)
    assert card.read("hwmon/*/pwm1_enable") == "1"
    card.write("hwmon/*/pwm1_enable", 0)
    assert card.read("hwmon/*/pwm1") == "255"
    card.write("hwmon/*/pwm1_enable", 2)
    assert card.read("hwmon/*/pwm1") == automatic


def test_a_power_limit_of_0_keeps_the_limit():
    card = plug()
    error = error_of(card.write, "hwmon/*/power1_cap", 0)
    is_refused = LINUX >= (6, 7) and not IS_RECENT
    assert (error, card.firmware()["watts"]) == ("EINVAL" if is_refused else None, 289)


@pytest.mark.parametrize("model", [RX_6900_XT, RADEON_680M, MI210], ids=str)
def test_only_a_radeon_card_needs_the_overdrive_switch(model):
    assert plug(model).path("pp_od_clk_voltage").exists() == (model is not RX_6900_XT)


def test_a_clock_between_the_ends_is_a_middle_row():
    card = plug(load=50)
    assert card.read("pp_dpm_sclk") == "0: 500Mhz \n1: 2499Mhz *\n2: 2660Mhz"
    assert card.read("pp_dpm_mclk") == "0: 96Mhz \n1: 456Mhz \n2: 673Mhz \n3: 1000Mhz *"
