"""A plug-in that makes Crystools' calls, in ComfyUI beside AMD's PyTorch, as each install lays it out."""

import json
import shutil
from pathlib import Path

import pytest

from testbed import GIB, MIB
from testbed.wddm.machines import strix_halo
from testbed.windows_wheel import CLIENTS, Environment, eventually
from testbed.wine import PYTHON, windows_path

INTEGRATED, XTX = "AMD Radeon(TM) Graphics", "AMD Radeon RX 7900 XTX"
# Load, used and total memory, and temperature.
XTX_FIGURES = [pytest.approx(60, abs=5), 6 * GIB, 24_560 * MIB, 57]


def start(environment, folder, variables, *arguments):
    """What ComfyUI prints, when it is started as its batch files do."""
    command = [environment.python, "-s", r"ComfyUI\main.py", *arguments]
    return json.loads(environment.wine.run(*command, env=variables, cwd=folder).stdout)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "AI 1.0" / "ComfyUI_windows_portable"
    shutil.copytree(Path(__file__).with_name("comfyui"), folder / "ComfyUI")
    return folder


@pytest.fixture
def portable(wine, folder, rocm):
    """Python's embeddable build: its `._pth` file makes it ignore PYTHONPATH, and it is no venv."""
    root, whole = folder / "python_embeded", PYTHON.parent
    environment = Environment(wine, root, is_virtual=False)
    shutil.copytree(rocm, environment.site)
    for file in [PYTHON, whole / "Library", *whole.glob("*.dll")]:
        (root / file.name).symlink_to(file)
    standard = [windows_path(whole / name) for name in ("Lib", "DLLs")]
    (root / "python311._pth").write_text("\n".join(["../ComfyUI", *standard, ".", "import site"]))
    # Crystools requires `pynvml`, which brings a start-up hook of its own.
    for file in CLIENTS.glob("*pynvml*.p*"):
        shutil.copy(file, environment.site)
    return environment


def test_the_portable_build(portable, folder, radeons, wine):
    assert start(portable, folder, radeons)["monitor"] == "NVML Shared Library Not Found"

    portable.install_wheel()
    eventually(
        lambda: start(portable, folder, radeons), {"device": XTX, "monitor": {XTX: XTX_FIGURES}}
    )

    omnivml = portable.root / "Scripts/omnivml.exe"
    assert XTX in wine.run(omnivml, "smi", "-L", env=radeons).stdout
    report = wine.run(omnivml, "doctor", env=radeons).stdout
    assert f"Python: {windows_path(portable.python)}" in report
    assert "omnivml answers your own code, known monitors and enabled packages" in report


def test_a_venv_whose_hip_has_the_integrated_gpu_first(beside_rocm, folder, radeons):
    """ComfyUI sets CUDA_VISIBLE_DEVICES too, which NVML leaves to its clients, and Crystools ignores."""
    variables = {**radeons, "WITH_INTEGRATED": 1}
    both = {INTEGRATED: [0, 441 * MIB, 12_494 * MIB, 44], XTX: XTX_FIGURES}
    expected = {"device": XTX, "monitor": both}
    eventually(lambda: start(beside_rocm, folder, variables, "--cuda-device", 1), expected)


def test_a_strix_halo_has_every_reading(beside_rocm, folder, scene, radeons):
    scene.adapters = [halo := strix_halo()]
    scene.save()
    # HIP adds three quarters of the 32 GiB that it may share to its own 64.
    expected = {halo.name: [pytest.approx(80, abs=5), 46 * GIB, 88 * GIB, 71]}
    eventually(lambda: start(beside_rocm, folder, radeons)["monitor"], expected)
