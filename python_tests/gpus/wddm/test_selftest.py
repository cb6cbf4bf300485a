"""`omnivml selftest` with the HIP in AMD's PyTorch, as most owners of a Radeon would run it."""

import json
import os
import sys
import tarfile
import threading
from pathlib import Path

from testbed import GIB, MIB, runtime, wddm, wine
from testbed.machine import write


def show_use(host, pid, held, load):
    card = wddm.rx_7900_xtx()
    card.segments[0].resident += held
    card.nodes = [
        wddm.Node("3D", "3D", 0, 500 + 20 * load, 2526),
        wddm.Node("Compute 0", busy=load),
    ]
    card.adl.update(CLK_GFXCLK=500 + 20 * load, BOARD_POWER=20 + 3 * load)
    card.processes = [wddm.Process(pid, held)] if held else []
    host.show([wddm.integrated_radeon(), card])


def follow_hip(host, pipe):
    with pipe.open() as lines:
        for line in lines:
            pid, held, load = map(int, line.split())
            if not host.is_windows:
                write(host.root / f"proc/{pid}", {"status": f"Tgid:\t{pid}\nPid:\t{pid}\n"})
            show_use(host, pid, held, load)
    # HIP's process has ended.
    show_use(host, 0, 0, 0)


def test_selftest_passes_with_the_hip_in_pytorchs_wheel(host):
    if host.is_windows:
        library, python = "bin/amdhip64_7.dll", {"WINEPATH": wine.PYTHON.parent}
    else:
        library, python = "lib/libamdhip64.so.7", {"PATH": Path(sys.executable).parent}
    runtime.build(host.folder / "_rocm_sdk_core" / library, "piped.c")
    os.mkfifo(pipe := host.folder / "use")
    show_use(host, 0, 0, 0)
    threading.Thread(target=follow_hip, args=(host, pipe), daemon=True).start()

    device = f"0000:03:00.0 {'0' * 32} {24_560 * MIB} AMD Radeon RX 7900 XTX"
    archive = host.folder / "selftest.tar.gz"
    variables = {"FAKE_DEVICES": device, "FAKE_USE": pipe, "PYTHONPATH": host.folder, **python}
    report = json.loads(host.run("omnivml", "selftest", "--json", "--output", archive, **variables))

    (gpu,) = report["gpus"]
    passed = {check["name"] for check in gpu["checks"] if check["verdict"] == "pass"}
    assert passed >= {"runtime", "library", "identity", "memory", "process", "load", "clock"}
    # WSL2 has no power.
    assert (passed >= {"power", "energy"}) == host.is_windows
    assert "in a Python package" in gpu["runtime"] and gpu["held"] == GIB / MIB
    with tarfile.open(archive) as packed:
        assert sum(name.endswith("/wddm.tsv") for name in packed.getnames()) == 2
