"""Setters do what was asked or nothing, and resets leave the owner's tuning as it was."""

import ctypes
import os
import signal
import time
from pathlib import Path

import pynvml as n
import pytest

from guest.card import LINUX, plug, wait_until
from guest.models import ANY_MESSAGE, CARDS, RADEON_680M, RX_6900_XT
from guest.monitor import answer, handle
from guest.programs import OUTSIDER, USER, Program, in_new_process, output, query, run

LEVEL = "power_dpm_force_performance_level"
TABLE = "pp_od_clk_voltage"
CURVE = "gpu_od/fan_ctrl/fan_curve"
ZERO_RPM = "gpu_od/fan_ctrl/fan_zero_rpm_enable"
NOTES = Path("/run/omnivml")
# The driver has overdrive for RDNA 3, with its fan curve, from Linux 6.7 on.
TUNABLE = CARDS if LINUX >= (6, 7) else [RX_6900_XT]
# RDNA 4's overdrive has no ends to move.
WITH_ENDS = TUNABLE[:2]
WITH_LEVELS = CARDS if LINUX >= (6, 13) else [RX_6900_XT]
COUNTS = {"messages", "messages_asleep", "sleeps", "wakes", "resets"}


def tuning(card):
    """All that the firmware holds, and what the driver says of it."""
    card.wake()
    held = {key: value for key, value in card.firmware().items() if key not in COUNTS}
    # RDNA 2's registers keep the last duty, which counts for nothing under the firmware's control.
    held.pop("fan", None)
    files = [LEVEL, TABLE, CURVE, "hwmon/*/pwm1_enable", "power/control"]
    return held | {name: card.read(name) for name in files if card.path(name).exists()}


def is_pinned(card, clock, rate):
    """From RDNA 3 on, recent drivers add a megahertz to the upper limit."""
    return tuning(card)[clock] in ([rate, rate], [rate, rate + 1])


def tune(card):
    """The owner undervolts, overclocks the memory, and sets the fan."""
    card.keep_awake()
    for command in "vo -80", "m 1 1050", "c":
        card.write(TABLE, command)
    if card.path(CURVE).exists():
        for index in range(5):
            card.write(CURVE, f"{index} {40 + 10 * index} {31 + 15 * index}")
        card.write(CURVE, "c")
    else:
        card.write("hwmon/*/pwm1_enable", 1)
        card.write("hwmon/*/pwm1", 128)


def fan_policy(gpu):
    policy = ctypes.c_uint()
    n.nvmlDeviceGetFanControlPolicy_v2(gpu, 0, ctypes.byref(policy))
    return policy.value


def set_all(gpu):
    n.nvmlDeviceSetFanSpeed_v2(gpu, 0, 80)
    assert answer(n.nvmlDeviceSetGpuLockedClocks, gpu, 500, 500) in (None, "NotSupported")
    assert answer(n.nvmlDeviceSetMemoryLockedClocks, gpu, 456, 456) in (None, "NotSupported")


def reset_all(gpu):
    n.nvmlDeviceResetGpuLockedClocks(gpu)
    n.nvmlDeviceSetDefaultFanSpeed_v2(gpu, 0)
    n.nvmlDeviceResetMemoryLockedClocks(gpu)


@pytest.mark.parametrize("model", WITH_LEVELS, ids=str)
def test_a_sleeping_card_is_set_and_keeps_it(model):
    card = plug(model)
    before = tuning(card)
    for options in "-lgc 500,500", "-lmc 456,456":
        card.fall_asleep()
        output(f"nvidia-smi {options}")
    card.fall_asleep()
    assert is_pinned(card, "gfx", 500) and is_pinned(card, "mem", 456)
    output("nvidia-smi -rmc")
    assert is_pinned(card, "gfx", 500) and tuning(card)["mem"] == before["mem"]
    card.fall_asleep()
    output("nvidia-smi -rgc")
    assert tuning(card) == before


@pytest.mark.parametrize("model", CARDS[:2], ids=str)
def test_a_power_limit_can_be_put_back_after_a_rest(model):
    card = plug(model)
    limits = query_limits(card)
    card.fall_asleep()
    output("nvidia-smi -pl 275")
    time.sleep(15)
    assert (tuning(card)["watts"], query_limits(card)) == (275, limits)
    output(f"nvidia-smi -pl {model.watts}")
    assert wait_until(card.is_asleep)
    assert tuning(card)["watts"] == model.watts


def query_limits(card):
    card.wake()
    return query("power.min_limit,power.default_limit,power.max_limit")


@pytest.mark.parametrize("model", TUNABLE, ids=str)
def test_resets_put_back_the_owners_tuning(model):
    card = plug(model, overdrive=1)
    tune(card)
    before = tuning(card)
    in_new_process(lambda: reset_all(handle()))
    assert tuning(card) == before
    in_new_process(lambda: set_all(handle()))
    assert tuning(card)["fan_percent"] == 80
    assert is_pinned(card, "mem", 456) == (model in WITH_LEVELS)
    in_new_process(lambda: reset_all(handle()))
    assert tuning(card) == before
    assert [path.suffix for path in NOTES.iterdir()] == [".lock"]


@pytest.mark.parametrize("model", WITH_ENDS, ids=str)
def test_a_lock_keeps_to_the_ceiling_and_leaves_a_new_one(model):
    card = plug(model, overdrive=1)
    card.keep_awake()
    highest = query("clocks.max.gr")
    output("nvidia-smi -lgc 1000,9999")
    assert card.firmware()["od"][:2] == [1000, model.gfx[1]]
    assert run(f"nvidia-smi -lgc {model.gfx[1] + 1},2999").returncode == 2
    output("nvidia-smi -lgc 1000,1500")
    assert query("clocks.max.gr") == highest
    for command in "s 1 2300", "c":
        card.write(TABLE, command)
    output("nvidia-smi -rgc")
    assert card.firmware()["od"][:2] == [500, 2300]


@pytest.mark.parametrize("level", ["auto", "profile_peak"])
@pytest.mark.parametrize(
    "model, lock", [(RX_6900_XT, "500,500"), (RADEON_680M, "800,1000")], ids=str
)
def test_the_owners_level_comes_back(model, lock, level):
    card = plug(model)
    card.keep_awake()
    card.write(LEVEL, level)
    before, highest = tuning(card), query("clocks.max.gr")
    output("nvidia-smi -rmc")
    assert tuning(card) == before
    output(f"nvidia-smi -lgc {lock}")
    assert card.firmware()["gfx"] == [int(end) for end in lock.split(",")]
    assert query("clocks.max.gr") == highest
    output("nvidia-smi -rgc")
    assert tuning(card) == before


@pytest.mark.parametrize("model", TUNABLE, ids=str)
def test_a_fan_speed_holds_while_the_card_is_unused(model):
    card = plug(model, overdrive=1)
    before, gpu = tuning(card), handle()
    card.fall_asleep()
    n.nvmlDeviceSetFanSpeed_v2(gpu, 0, 55)
    time.sleep(15)
    assert (tuning(card)["fan_percent"], fan_policy(gpu)) == (55, n.NVML_FAN_POLICY_MANUAL)
    n.nvmlDeviceSetDefaultFanSpeed_v2(gpu, 0)
    assert tuning(card) == before
    assert wait_until(card.is_asleep)


def test_a_speed_that_the_kernel_has_forgotten_is_not_called_manual():
    card, gpu = plug(), handle()
    card.write("hwmon/*/pwm1_enable", 1)
    assert fan_policy(gpu) == n.NVML_FAN_POLICY_MANUAL
    card.fall_asleep()
    asleep = fan_policy(gpu)
    assert tuning(card)["hwmon/*/pwm1_enable"] == "2"
    assert asleep == fan_policy(gpu) == n.NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW


@pytest.mark.parametrize("model", TUNABLE[1:], ids=str)
def test_the_policy_that_was_read_leaves_the_owners_curve(model):
    card = plug(model, overdrive=1)
    tune(card)
    if card.path(ZERO_RPM).exists():
        card.write(ZERO_RPM, 0)
        card.write(ZERO_RPM, "c")
    before, gpu = tuning(card), handle()
    n.nvmlDeviceSetFanControlPolicy(gpu, 0, fan_policy(gpu))
    assert tuning(card) == before
    n.nvmlDeviceSetFanSpeed_v2(gpu, 0, 70)
    n.nvmlDeviceSetDefaultFanSpeed_v2(gpu, 0)
    assert tuning(card) == before


@pytest.mark.parametrize("model", WITH_ENDS, ids=str)
def test_a_change_that_the_firmware_fails_is_an_error(model):
    card = plug(model, overdrive=1)
    tune(card)
    before = tuning(card)
    changes = {"-pl 270": "SetPptLimit", "-lgc 1000,1500": "TransferTableDram2Smu"}
    # RDNA 2's driver hides a failure to set levels.
    if model in WITH_LEVELS[1:]:
        changes["-lmc 456,456"] = "SetSoftMinByFreq"
    for options, message in changes.items():
        card.refuse(message)
        result = run(f"nvidia-smi {options}")
        assert (result.returncode, "All done" in result.stdout) == (255, False), options
        assert tuning(card) == before, options


@pytest.mark.parametrize("model", WITH_ENDS, ids=str)
def test_a_reset_that_the_firmware_fails_can_be_repeated(model):
    card = plug(model, overdrive=1)
    tune(card)
    before, gpu = tuning(card), handle()
    set_all(gpu)
    card.steer(refuse=ANY_MESSAGE, refuse_after=0, refusals=1000)
    assert answer(reset_all, gpu) == "Unknown"
    card.steer(refusals=0)
    reset_all(gpu)
    assert tuning(card) == before


@pytest.mark.parametrize("user", [USER, OUTSIDER], ids=str)
def test_a_user_can_change_nothing(user):
    card = plug(overdrive=1)
    output("nvidia-smi -lmc 456,456")
    before = tuning(card)
    for options in "-pl 270", "-lgc 500,500", "-rgc", "-rmc":
        assert run(f"nvidia-smi {options}", user).returncode == 4
    assert in_new_process(lambda: answer(set_all, handle()), user) == "NoPermission"
    assert {path.stat().st_uid for path in NOTES.iterdir()} == {0}
    assert run(f"touch {NOTES}/planted || cat {NOTES}/*.lock", user).returncode != 0
    assert tuning(card) == before


def test_a_folder_that_a_user_has_made_is_not_trusted():
    card = plug()
    before = tuning(card)
    NOTES.mkdir()
    os.chown(NOTES, USER.id, USER.id)
    result = run("nvidia-smi -lmc 456,456")
    assert result.returncode == 255 and str(NOTES) in result.stdout
    assert tuning(card) == before


def test_a_note_ends_with_the_drivers_binding():
    card = plug()
    output("nvidia-smi -lmc 456,456")
    card.unbind()
    card.bind()
    card.write(LEVEL, "manual")
    output("nvidia-smi -rmc")
    assert card.read(LEVEL) == "manual"


def test_a_reset_of_the_card_leaves_no_lock_behind():
    card = plug(overdrive=1)
    before, gpu = tuning(card), handle()
    set_all(gpu)
    card.reset()
    reset_all(gpu)
    assert tuning(card) == before


@pytest.mark.parametrize("model", WITH_ENDS, ids=str)
def test_programs_that_race_and_are_killed(model):
    card = plug(model, overdrive=1)
    tune(card)
    before = tuning(card)

    def keep_changing():
        gpu = handle()
        while True:
            set_all(gpu)
            reset_all(gpu)

    # A setter sleeps while the firmware answers, which lets the others in.
    for moment in range(6):
        programs = [Program(keep_changing) for _ in range(2)]
        time.sleep(0.05 + 0.013 * moment)
        for program in programs:
            os.kill(program.pid, signal.SIGKILL)
        assert [program.exit_status() for program in programs] == [-signal.SIGKILL] * 2
        in_new_process(lambda: reset_all(handle()))
        assert tuning(card) == before
