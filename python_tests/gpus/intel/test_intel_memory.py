"""Intel's memory ioctls, against a stand-in for the drivers.

With KERNEL_HEADERS set to a folder of the kernel's exported headers, the stand-in is compiled from
those, which checks our request numbers and layouts against the kernel's.
"""

import ast
import os
from pathlib import Path

import pytest

import testbed
from testbed import GIB, MIB
from testbed.machine import write
from testbed.run import python, run
from testbed.vendors import add_intel

TILE = (6 * GIB - 56 * MIB, 900 * MIB, 256 * MIB, 30 * MIB)
both_drivers = pytest.mark.parametrize("driver", ["i915", "xe"])


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    """Runs a script beside the stand-in, and gives the value that it prints."""
    shim = tmp_path_factory.mktemp("shim") / "ioctl.so"
    headers = os.environ.get("KERNEL_HEADERS")
    flags = ["-DKERNEL_HEADERS", "-isystem", headers] if headers else []
    source = Path(testbed.__file__).with_name("intel_ioctl.c")
    run("cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", *flags, source, "-o", shim)
    start = (
        "import pathlib, time; n.nvmlInit(); gpu = n.nvmlDeviceGetHandleByIndex(0)\n"
        "def memory(): it = n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2); return it.total, it.used\n"
        "def put(path, text): pathlib.Path(path).write_text(text)\n"
    )

    def ask(*lines):
        script = start + "\n".join(lines or ["print(memory())"])
        return ast.literal_eval(python(script, ["env", f"LD_PRELOAD={shim}"]).stdout)

    return ask


@both_drivers
def test_the_drivers_figures(machine, ask, driver):
    gpu = add_intel(machine, driver)
    gpu.add_client(50, device=100 * MIB)
    gpu.set_regions(TILE)
    bar = "bar = n.nvmlDeviceGetBAR1MemoryInfo(gpu)"
    assert ask(bar, "print((*memory(), bar.bar1Total, bar.bar1Used))") == TILE


@both_drivers
def test_tiles_are_added(machine, ask, driver):
    add_intel(machine, driver, 0x0BD5).set_regions((63 * GIB, GIB, 0, 0), (62 * GIB, MIB, 0, 0))
    assert ask() == (125 * GIB, GIB + MIB)


@both_drivers
def test_a_driver_that_hides_the_use_leaves_the_visible_processes(machine, ask, driver):
    gpu = add_intel(machine, driver)
    gpu.set_regions((TILE[0], 0, 256 * MIB, 0))
    gpu.add_client(50, device=100 * MIB, system=7 * MIB)
    gpu.add_client(51, device=20 * MIB)
    assert ask() == (TILE[0], 120 * MIB)


@both_drivers
@pytest.mark.parametrize("answer", ["wedged", "{} " + "1 1 1 1 " * 12, f"{{}} {2**64 - 1} 1 1 1"])
def test_without_a_sound_answer_the_size_is_the_models(machine, ask, driver, answer):
    add_intel(machine, driver).node.write_text(answer.format(driver))
    assert ask() == (6 * GIB, 0)


@both_drivers
def test_the_driver_says_whether_an_unknown_gpu_is_integrated(machine, ask, driver):
    gpu = add_intel(machine, driver, 0xFFF0)
    gpu.set_regions()
    assert ask() == (64 * GIB, 0)
    gpu.set_regions(TILE)
    assert ask() == TILE[:2]


@both_drivers
def test_a_sleeping_gpu_is_not_asked(machine, ask, driver):
    gpu = add_intel(machine, driver)
    gpu.set_regions(TILE)
    status = gpu.card.dir / "power/runtime_status"
    seen = ask(
        f"awake = memory(); put('{status}', 'suspended'); put('{gpu.node}', '{driver} 9 9 9 9')",
        f"asleep = memory(); put('{status}', 'active')",
        "print([awake, asleep, memory()])",
    )
    assert seen == [TILE[:2], TILE[:2], (9, 9)]
    write(gpu.card.dir, {"power/runtime_status": "suspended"})
    assert ask() == (6 * GIB, 0)


@both_drivers
@pytest.mark.parametrize("state", ["idle", "busy", "display", "always on"])
def test_only_an_idle_gpu_that_may_sleep_is_left_alone(machine, ask, driver, state):
    gpu = add_intel(machine, driver)
    gpu.set_regions(TILE)
    gpu.card.set_power(control="on" if state == "always on" else "auto")
    gpu.card.set_power(autosuspend_delay_ms=600_000, runtime_usage=int(state == "busy"))
    gpu.card.set_interrupts(0)
    gpu.set_clock(2000 if state == "busy" else 0)
    if state == "display":
        write(gpu.card.dir, {"drm/card0/card0-DP-1/status": "connected"})
    interrupts = machine.root / "sys/kernel/irq/90/per_cpu_count"
    seen = ask(
        f"memory(); time.sleep(1.1); memory(); put('{gpu.node}', '{driver} 9 9 9 9')",
        f"polled = memory(); put('{interrupts}', '3,1'); print([polled, memory()])",
    )
    assert seen == [TILE[:2] if state == "idle" else (9, 9), (9, 9)]
