"""A GPU has the same readings asleep and awake, and is woken once for those that were never read."""

import os
import shutil

import pynvml as n
import pytest

from testbed.child import first_gpu, in_child
from testbed.machine import write
from testbed.run import code
from testbed.vendors import add_intel, add_jetson

UNSUPPORTED = n.NVML_ERROR_NOT_SUPPORTED
CHARGER = {"AC/type": "Mains", "BAT0/type": "Battery"}


def kept(gpu):
    return (
        n.nvmlDeviceGetTemperature(gpu, 0),
        n.nvmlDeviceGetPowerManagementLimit(gpu),
        n.nvmlDeviceGetPowerManagementLimitConstraints(gpu),
        n.nvmlDeviceGetCurrPcieLinkWidth(gpu),
    )


def test_one_wake_serves_every_later_call_and_init(laptop):
    card = laptop.card

    def program():
        gpu = first_gpu()
        zeros = n.nvmlDeviceGetPowerUsage(gpu), n.nvmlDeviceGetFanSpeed(gpu)
        assert (zeros, card.truth()["woken_by"]) == ((0, 0), [])
        assert n.nvmlDeviceGetTemperature(gpu, 0) == 36
        card.wait_until_asleep()
        assert kept(gpu) == (36, 100_000, [90_000, 120_000], 16)
        # Another setting makes another discovery.
        n.nvmlShutdown()
        os.environ["OMNIVML_DEVICES"] = "all"
        assert kept(first_gpu()) == (36, 100_000, [90_000, 120_000], 16)
        assert len(card.truth()["woken_by"]) == 1

    in_child(program, laptop.wrapper)


@pytest.mark.parametrize(
    ("supplies", "is_woken"),
    [
        ({**CHARGER, "AC/online": 0, "BAT0/status": "Discharging"}, False),
        ({**CHARGER, "AC/online": 0, "BAT0/status": "Unknown"}, False),
        ({**CHARGER, "AC/online": 1, "BAT0/status": "Not charging"}, True),
        ({"mouse/type": "Battery", "mouse/scope": "Device", "mouse/status": "Discharging"}, True),
        ({"usb-c/type": "USB", "usb-c/online": 0}, True),
    ],
)
def test_a_machine_on_battery_is_not_woken(laptop, tmp_path, supplies, is_woken):
    # The child can write nothing within the modelled root but its drivers' files.
    folder, place = tmp_path / "supplies", laptop.root / "sys/class/power_supply"
    write(folder, supplies)
    shutil.rmtree(place)
    place.symlink_to(folder)

    def program():
        gpu = first_gpu()
        assert code(n.nvmlDeviceGetTemperature, gpu, 0) == (0 if is_woken else UNSUPPORTED)
        assert bool(laptop.card.truth()["woken_by"]) == is_woken
        write(folder, {"AC/online": 1, "BAT0/status": "Charging"})
        assert n.nvmlDeviceGetTemperature(gpu, 0) == 36

    in_child(program, laptop.wrapper)


def test_a_limit_that_was_set_is_the_one_given_in_sleep(radeon, gpus):
    (gpu,) = gpus()
    assert n.nvmlDeviceGetPowerManagementLimit(gpu) == 290_000
    n.nvmlDeviceSetPowerManagementLimit(gpu, 250_000)
    radeon.suspend()
    assert n.nvmlDeviceGetPowerManagementLimit(gpu) == 250_000


def test_sleep_gives_no_sensor_that_the_card_lacks(machine, gpus):
    card = machine.add_radeon()
    card.set_hwmon(pwm1=None, fan1_input=None, power1_average=None)
    old = machine.add_card("radeon", "0000:04:00.0", 0x1002, 0x6818)
    for each in (card, old):
        each.set_power(runtime_status="suspended")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMNIVML_DEVICES", "all")
        first, second = gpus()
    lacking = [n.nvmlDeviceGetFanSpeed, n.nvmlDeviceGetPowerUsage]
    lacking += [n.nvmlDeviceGetTotalEnergyConsumption]
    assert {code(call, gpu) for call in lacking for gpu in (first, second)} == {UNSUPPORTED}
    assert code(n.nvmlDeviceGetUtilizationRates, second) == UNSUPPORTED


def test_a_state_that_cannot_be_read_is_not_taken_for_awake(laptop):
    status = laptop.root / "sys/class/drm/card0/device/power/runtime_status"
    status.unlink()
    status.symlink_to("/proc/self/mem")  # EIO

    def program():
        gpu = first_gpu()
        assert code(n.nvmlDeviceGetPowerUsage, gpu) == UNSUPPORTED
        assert laptop.card.truth()["woken_by"] == []
        status.unlink()
        assert n.nvmlDeviceGetPowerUsage(gpu) == 4_000

    in_child(program, laptop.wrapper)


def test_a_job_on_an_arc_that_was_asleep_uses_only_its_own_energy(machine, gpus):
    card = add_intel(machine, "xe").card
    card.set_hwmon(energy1_input=5_000_000 * 10**6)
    card.set_power(runtime_status="suspended")
    (gpu,) = gpus()
    start = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
    card.set_hwmon(energy1_input=5_000_010 * 10**6)
    card.set_power(runtime_status="active")
    assert n.nvmlDeviceGetTotalEnergyConsumption(gpu) - start == 10_000


def test_an_idle_jetson_keeps_the_sensors_of_its_board(machine, gpus):
    board = add_jetson(machine)
    board.add_zone("gpu-thermal", -256_000)
    board.add_zone("tj-thermal", 47_500)
    board.add_hwmon("pwmfan", pwm1=102)
    board.add_rails(VDD_GPU_SOC=400)
    (gpu,) = gpus()
    watts = n.nvmlDeviceGetPowerUsage(gpu)
    write(board.device, {"power/runtime_status": "suspended"})
    (gpu,) = gpus()
    assert (n.nvmlDeviceGetTemperature(gpu, 0), n.nvmlDeviceGetFanSpeed(gpu)) == (47, 40)
    assert n.nvmlDeviceGetPowerUsage(gpu) == watts > 0


@pytest.mark.parametrize(
    ("config", "expected"),
    [(b"\xff" * 64, n.NVML_ERROR_GPU_IS_LOST), (b"\xff" * 4 + bytes(60), UNSUPPORTED)],
    ids=["all ones", "a virtual function's"],
)
def test_a_silent_card_is_lost_if_it_has_fallen_off_the_bus(radeon, gpus, config, expected):
    (gpu,) = gpus()
    (radeon.dir / "config").write_bytes(config)
    radeon.set_hwmon(temp1_input="")
    assert code(n.nvmlDeviceGetTemperature, gpu, 0) == expected
