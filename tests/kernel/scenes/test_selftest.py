"""`omnivml selftest`, with a stand-in for HIP that allocates through the real KFD."""

import json
import os
import threading
from pathlib import Path

from guest.card import plug, wait_until
from guest.models import MI210, RADEON_680M, RX_6900_XT, RX_7900_XTX
from guest.programs import USER, in_new_process, output, run
from guest.work import MIB, kfd_id

LOAD_PIPE = Path("/run/load")
READINGS = {"identity", "memory", "process", "load", "clock", "power", "energy"}


def install_hip(*cards):
    """Gives later programs a HIP that has these cards, and sets the load that it asks for."""
    devices, nodes = [], []
    for card in cards:
        devices.append(f"{card.address} {'0' * 32} {card.model.vram_mib * MIB} {card.model.name}")
        nodes.append(f"{kfd_id(card)} {card.path('drm/renderD*').name.removeprefix('renderD')}")
    os.environ.update(FAKE_DEVICES="\n".join(devices), FAKE_NODES=" ".join(nodes))
    os.environ.update(FAKE_LOAD=str(LOAD_PIPE), LD_LIBRARY_PATH="/hip")
    os.mkfifo(LOAD_PIPE)
    LOAD_PIPE.chmod(0o666)

    def set_loads():
        while True:
            with LOAD_PIPE.open() as lines:
                for line in lines:
                    device, load = map(int, line.split())
                    cards[device].steer(load=load)
            # HIP's process has ended.
            for card in cards:
                card.steer(load=0)

    threading.Thread(target=set_loads, daemon=True).start()


def selftest(result="pass"):
    done = run("omnivml selftest --json 2>/tmp/progress", USER)
    report = json.loads(done.stdout)
    for gpu in report["gpus"]:
        print(*gpu["checks"], *gpu["notes"], sep="\n")
    assert (done.returncode, report["result"]) == (result != "pass", result)
    return report["gpus"]


def passed(gpu):
    return {check["name"] for check in gpu["checks"] if check["verdict"] == "pass"}


def peak(gpu, reading):
    return max(sample[reading] for sample in gpu["samples"])


def settings(card):
    names = "power/control", "power_dpm_force_performance_level", "hwmon/*/power1_cap"
    card.wake()
    return [card.read(name) for name in (*names, "hwmon/*/pwm1_enable")]


def test_two_sleeping_cards():
    # HIP's order is that of binding, here the opposite of the addresses'.
    cards = plug(RX_7900_XTX, slot=1), plug(RX_6900_XT)
    install_hip(*cards)
    before = [settings(card) for card in cards]
    for card in cards:
        card.fall_asleep()
    for card, gpu in zip(cards, selftest(), strict=True):
        assert passed(gpu) >= READINGS | {"other-gpus", "sleep"}
        assert (gpu["bus_id"], peak(gpu, "load")) == (card.address, 100)
        assert (peak(gpu, "power"), peak(gpu, "clock")) == (card.model.watts, card.model.gfx[1])
        assert gpu["samples"][-1]["seconds"] < 60
    assert wait_until(lambda: all(card.is_asleep() for card in cards))
    assert [settings(card) for card in cards] == before


def test_an_apu():
    install_hip(plug(RADEON_680M))
    (gpu,) = selftest()
    assert passed(gpu) >= READINGS


def test_a_clock_that_a_power_manager_holds_down_is_no_failure():
    card = plug(RX_6900_XT)
    install_hip(card)
    card.keep_awake()
    card.write("power_dpm_force_performance_level", "low")
    (gpu,) = selftest("inconclusive")
    assert READINGS - passed(gpu) == {"clock"}


def test_an_instinct_in_a_container():
    install_hip(plug(MI210))

    def as_its_process_1():
        output("mount -t proc proc /proc")
        return selftest()

    def container():
        os.unshare(os.CLONE_NEWPID | os.CLONE_NEWNS)
        return in_new_process(as_its_process_1)

    (gpu,) = in_new_process(container)
    assert passed(gpu) >= READINGS
