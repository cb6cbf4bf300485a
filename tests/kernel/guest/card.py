"""A modelled card, from both sides: the chip's controls, and the driver's files."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from .models import RX_6900_XT, RX_7900_XTX, RX_9070_XT, Model
from .programs import RENDER_GROUP

CHIP = Path("/sys/kernel/debug/chip")
DRIVER = Path("/sys/bus/pci/drivers/amdgpu")
SLOTS = 2
# The running kernel's series, such as (6, 12).
LINUX = tuple(int(number) for number in os.uname().release.split(".")[:2])


def wait_until(condition: Callable[[], object], seconds: float = 30) -> bool:
    """Whether the condition came true in time. The host's load does not show in a guest's time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def act_as_udev() -> None:
    for node in *Path("/dev/dri").glob("[cr]*"), Path("/dev/kfd"):
        os.chown(node, 0, RENDER_GROUP)
        node.chmod(0o660)


class Card:
    def __init__(self, model: Model, slot: int) -> None:
        self.model, self.slot = model, slot
        self.address = f"0001:{3 * slot + 3:02x}:00.0"
        self.folder = Path("/sys/bus/pci/devices", self.address)

    def steer(self, **controls: int) -> None:
        """Sets the chip's controls:

        load          the percentage of time that it is busy; power and clocks follow
        celsius       its edge temperature; the hot spot is 8 degrees warmer, the memory 4
        throttled     the percentage of time that the power limit holds its clock down
        job_ms        how long each graphics job takes
        wake_ms       how much longer waking takes
        overdrive     1 turns overdrive on when the driver is next bound
        pulled_out    1 makes its configuration space and its firmware's answers all ones
        chatty        1 puts each message to the firmware in the kernel's log
        refuse        a message that the firmware is to fail,
        refusals      so many times,
        refuse_after  after letting so many through
        page_fault    raises a page fault in the address space with this PASID
        """
        for name, value in controls.items():
            (CHIP / str(self.slot) / name).write_text(str(int(value)))
        # The driver keeps the firmware's last report for a few milliseconds.
        time.sleep(0.02)

    def refuse(self, message: str, times: int = 1, after: int = 0) -> None:
        self.steer(refuse=self.model.messages[message], refuse_after=after, refusals=times)

    def firmware(self) -> Any:
        """What the firmware holds, and its counts of messages, sleeps, wakes and resets."""
        return json.loads((CHIP / str(self.slot) / "firmware").read_text())

    def path(self, pattern: str) -> Path:
        """One of the driver's files, such as `hwmon/*/power1_cap`."""
        return next(self.folder.glob(pattern), self.folder / pattern)

    def read(self, pattern: str) -> str:
        return self.path(pattern).read_text().strip()

    def write(self, pattern: str, value: object) -> None:
        self.path(pattern).write_text(f"{value}\n")

    def open(self) -> int:
        """Opens the render node, which wakes the card."""
        return os.open(f"/dev/dri/{self.path('drm/renderD*').name}", os.O_RDWR)

    def wake(self) -> None:
        os.close(self.open())

    def is_asleep(self) -> bool:
        return self.read("power/runtime_status") == "suspended"

    def keep_awake(self) -> None:
        self.write("power/control", "on")

    def fall_asleep(self) -> None:
        self.write("power/control", "auto")
        assert wait_until(self.is_asleep), "the card stays awake"

    def reset(self) -> None:
        """Has the driver recover the GPU, as after a hang."""
        minor = self.path("drm/card*").name.removeprefix("card")
        Path("/sys/kernel/debug/dri", minor, "amdgpu_gpu_recover").read_text()

    def unbind(self) -> None:
        (DRIVER / "unbind").write_text(self.address)

    def bind(self) -> None:
        (DRIVER / "bind").write_text(self.address)
        act_as_udev()

    def remove(self) -> None:
        self.write("remove", 1)

    def rescan(self) -> None:
        Path("/sys/bus/pci/rescan").write_text("1")
        assert (self.folder / "driver").exists(), "the driver refused the card"
        act_as_udev()


def plug(model: Model = RX_6900_XT, slot: int = 0, **controls: int) -> Card:
    """Puts a new card into an empty slot. Left alone, it falls asleep after a few seconds."""
    if LINUX < (6, 12) and model in (RX_7900_XTX, RX_9070_XT):
        pytest.skip("Linux 6.1 is older than RDNA 4, and does not start the modelled RDNA 3")
    card = Card(model, slot)
    (CHIP / str(slot) / "model").write_text(model.id)
    card.steer(**controls)
    card.rescan()
    return card


def empty_slots() -> None:
    for slot in range(SLOTS):
        card = Card(RX_6900_XT, slot)
        card.steer(refusals=0, wake_ms=0, job_ms=0, pulled_out=0)
        if card.folder.exists():
            card.remove()
        (CHIP / str(slot) / "model").write_text("none")
