"""Packages that take NVML or nvidia-smi for a sign of CUDA decide as they do without the wheel."""

import pytest
from heavy.wheel.scenes import Scene, function_of, installed, listed

from testbed.tool import OMNIVML

# What each says where there is one NVIDIA GPU, by its source.
ON_CUDA = {
    "_raw_device_count_nvml": 1,
    "_raw_device_uuid_nvml": 1,
    "accelerate": 1,
    "autogluon": 1,
    "bentoml": [0],
    "dask_cuda": 1,
    "exo": True,
    "flag_gems": "nvidia",
    "light_the_torch": True,
    "ramalama": True,
    "ray": 1,
    "sglang": "sglang.multimodal_gen.runtime.platforms.cuda.CudaPlatform",
    "torch": 1,
    "ultralytics": "0",
    "unsloth": True,
    "uv": "cu",
    "vllm": "vllm.platforms.cuda.CudaPlatform",
    "whichllm": 1,
    "xinference": True,
}
NEED_CUDA = [function_of(name) for name in listed("needs-cuda")]


@pytest.mark.parametrize("probe", ON_CUDA)
@pytest.mark.parametrize("machine", ["radeon", "rocm", "arc", "no-gpu"])
def test_with_no_cuda_the_wheel_changes_nothing(answers, machine, probe):
    assert (
        answers("probes", machine, "wheel")[probe] == answers("probes", machine, "without")[probe]
    )


@pytest.mark.parametrize("probe", ON_CUDA)
@pytest.mark.parametrize("machine", ["rocm"])
def test_nor_does_a_monitor_in_the_same_process(answers, machine, probe):
    before = answers("probes", machine, "without")[probe]
    assert answers("probes_after_a_monitor", machine, "wheel")[probe] == before


@pytest.mark.parametrize("machine", ["rocm"])
def test_beside_rocm_pytorch_and_vllm_find_the_radeon_through_amdsmi(answers, machine):
    said = answers("probes", machine, "wheel")
    assert (said["torch"], said["vllm"]) == (1, "vllm.platforms.rocm.RocmPlatform")


@pytest.mark.parametrize("probe", ON_CUDA)
@pytest.mark.parametrize("machine", ["zluda"])
def test_under_zluda_every_package_is_answered(answers, machine, probe):
    before = answers("probes", machine, "without")[probe]
    # uv is compiled, and looks for nvidia-smi on PATH.
    expected = before if probe == "uv" else ON_CUDA[probe]
    assert answers("probes", machine, "wheel")[probe] == expected


@pytest.mark.parametrize("probe", ON_CUDA)
def test_omnivml_run_answers_every_package_but_pytorch(answers, probe):
    """This also shows that each probe does look at NVML or nvidia-smi."""
    before = answers("probes", "radeon", "without")[probe]
    assert before != ON_CUDA[probe]
    expected = before if probe in NEED_CUDA else ON_CUDA[probe]
    assert answers("probes", "radeon", "run")[probe] == expected


def test_omnivml_env_spares_pytorch_too(tmp_path):
    script = "import nvitop, torch; print(nvitop.Device.count(), torch.cuda.device_count())"
    shell = 'eval "$("$0" env)" && python -c "$1"'
    printed = Scene(tmp_path, "radeon", "without").run("sh", "-c", shell, OMNIVML, script)
    assert printed.split() == ["1", "0"]


def test_the_listed_ones_are_not_taken_for_the_users_code_in_a_checkout(answers, tmp_path):
    scene = Scene(tmp_path, "radeon", "wheel")
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    scene.variables["PYTHONPATH"] = str(checkout)
    # exo's stand-in is always outside site-packages.
    for name in {*listed("probe"), "studio"} - {"exo"}:
        (checkout / name).symlink_to(installed(name))
    before = answers("probes", "radeon", "without")
    assert scene.ask("probes", listed("probe")) == {name: before[name] for name in listed("probe")}


def test_each_line_of_the_table_is_asked_and_so_are_packages_on_no_list(answers):
    assert set(answers("probes", "radeon", "without")) == set(ON_CUDA)
    in_table = {*listed("probe"), *NEED_CUDA}
    assert in_table < set(ON_CUDA)
    assert len(set(ON_CUDA) - in_table) >= 5
