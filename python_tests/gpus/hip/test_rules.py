"""The rules by which NVML follows HIP: its variables, its releases and its UUIDs."""

import shutil

import pynvml as n
import pytest

from testbed import DIST, GIB
from testbed.hip import CUDA, HIP, PLACEHOLDER, ROCR, make_polaris, zluda_on
from testbed.recorded import shared, unpack
from testbed.run import code, python, run
from testbed.tool import OMNIVML, doctor, findings


def buses(handles):
    return [n.nvmlDeviceGetPciInfo(handle).bus for handle in handles]


def uuids(handles):
    return [n.nvmlDeviceGetUUID(handle) for handle in handles]


@pytest.fixture
def on(tmp_path, monkeypatch):
    """Call it to make the process's CUDA a ZLUDA on that release of HIP."""

    def choose(release, subfolder=""):
        folder = zluda_on(release, tmp_path / release) / subfolder
        monkeypatch.setenv("LD_LIBRARY_PATH", f"{DIST}/lib:{folder}")

    return choose


@pytest.mark.parametrize(
    "hip, cuda, listed",
    [
        ("1", "0", [2, 1, 3]),
        ("0", "2", [2, 3, 1]),
        ("2,1", "0,1", [3, 2, 1]),
        ("2", "0,1", [3]),
        ("", "0", []),
        ('"1"', "0", [2, 1, 3]),
        ('""', "1", [1, 2, 3]),
    ],
)
def test_a_client_that_applies_cudas_variable_reaches_hips_gpus(
    machine, gpus, monkeypatch, hip, cuda, listed
):
    for bus in (1, 2, 3):
        machine.add_radeon(f"0000:0{bus}:00.0")
    monkeypatch.setenv(HIP, hip)
    monkeypatch.setenv(CUDA, cuda)
    assert buses(gpus()) == listed
    assert "visibility" not in findings(doctor())


@pytest.mark.parametrize(
    "release, variables, listed",
    [
        ("6.4.43484", {}, [1, 2]),
        # HIP turns it down after its variable has counted it.
        ("6.3.42134", {}, [2]),
        ("6.3.42134", {HIP: "1"}, [2]),
        ("6.3.42134", {HIP: "0"}, []),
        ("6.3.42134", {CUDA: "1"}, [1, 2]),
        ("6.3.42134", {"HSA_OVERRIDE_GFX_VERSION": "11.0.0"}, [1, 2]),
        # ROCr turns it down between the two variables.
        ("6.2.41134", {HIP: "0"}, [2]),
        ("6.2.41134", {ROCR: "1"}, [2]),
    ],
)
def test_gfx1152_before_another_gpu(machine, gpus, on, monkeypatch, release, variables, listed):
    machine.add_radeon("0000:01:00.0", gfx=110502)
    machine.add_radeon("0000:02:00.0")
    on(release)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert buses(gpus()) == listed
    is_rejected = release < "6.4" and "HSA_OVERRIDE_GFX_VERSION" not in variables
    warning = findings(doctor(), "warning").get("unsupported-gpu", "")
    assert ("gfx1152 at 0000:01:00.0" in warning) == is_rejected


def test_polaris_keeps_rocm_7_from_starting(machine, gpus, on, monkeypatch):
    make_polaris(machine.add_radeon("0000:01:00.0").kfd_node)
    machine.add_radeon("0000:02:00.0")
    assert buses(gpus()) == [1, 2]
    assert "older than Vega" in findings(doctor(), "warning")["unsupported-gpu"]
    on("6.4.43484")
    assert buses(gpus()) == [1, 2]
    assert "unsupported-gpu" not in findings(doctor(), "warning")
    on("7.2.53211")
    monkeypatch.setenv(ROCR, "1")
    assert gpus() == []
    assert "HIP 7.2 finds no GPU" in findings(doctor(), "warning")["unsupported-gpu"]
    # As in a container that has only the other's node.
    monkeypatch.delenv(ROCR)
    (machine.root / "dev/dri/renderD128").unlink()
    assert buses(gpus()) == [2]


def test_without_zluda_a_hip_that_can_use_no_gpu_hides_none(machine, gpus, on):
    machine.add_radeon("0000:01:00.0", gfx=110502)
    on("6.3.42134", "rocm")
    assert buses(gpus()) == [1]
    machine.add_radeon("0000:02:00.0")
    assert buses(gpus()) == [2]


def test_under_zluda_the_placeholder_goes_to_the_one_gpu_that_cuda_sees(
    machine, gpus, on, monkeypatch
):
    machine.add_radeon("0000:01:00.0")
    machine.add_radeon("0000:02:00.0")
    derived = uuids(gpus())
    on("6.4.43484")
    assert uuids(gpus()) == derived
    assert code(n.nvmlDeviceGetHandleByUUID, PLACEHOLDER) == n.NVML_ERROR_NOT_FOUND
    monkeypatch.setenv(CUDA, "1")
    assert uuids(gpus()) == [derived[0], PLACEHOLDER]
    spellings = [*derived, PLACEHOLDER, "GPU-XX"]
    assert buses(map(n.nvmlDeviceGetHandleByUUID, spellings)) == [1, 2, 2, 2]
    query = ["--query-gpu=pci.bus", "--format=csv,noheader"]
    assert run(DIST / "bin/nvidia-smi", "-i", derived[1], *query).stdout == "0x02\n"
    # A CDI spec outlives this process's CUDA.
    assert derived[1] in run(OMNIVML, "cdi").stdout


def test_a_zluda_that_only_the_loaders_cache_knows(radeon, tmp_path):
    folder, cache = zluda_on("6.4.43484", tmp_path / "zluda"), tmp_path / "cache"
    run("/sbin/ldconfig", "-X", "-i", "-C", cache, "-f", "/dev/null", folder)
    mount = f'mount --bind {cache} /etc/ld.so.cache && exec "$@"'
    script = "n.nvmlInit(); print(n.nvmlDeviceGetUUID(n.nvmlDeviceGetHandleByIndex(0)))"
    printed = python(script, ["unshare", "-Urmn", "sh", "-c", mount, "sh"]).stdout
    assert printed.strip() == PLACEHOLDER


def test_one_partition_of_a_chip_takes_the_chips_uuid(machine, gpus, on, monkeypatch):
    card = machine.add_radeon(vram=96 * GIB, pool=48 * GIB, unique_id=7, gfx=90402)
    machine.add_kfd_node(card, pool=48 * GIB, unique_id=7, gfx=90402, partition=1)
    derived = uuids(gpus())
    on("6.4.43484")
    monkeypatch.setenv(HIP, "1")
    assert uuids(gpus()) == ["GPU-30303030-3030-3030-3030-303030303037"]
    # To HIP's variables the short spelling means the first partition.
    monkeypatch.setenv("OMNIVML_UUID", "rocm")
    assert uuids(gpus()) != ["GPU-0000000000000007"]
    assert n.nvmlDeviceGetPciInfo(n.nvmlDeviceGetHandleByUUID(derived[1])).busId.endswith(".1")


def test_a_config_key_may_be_any_uuid_that_names_one_gpu(machine, gpus, tmp_path, monkeypatch):
    """A kernel that starts to publish a card's unique id changes its UUID."""
    card = machine.add_radeon()
    (derived,) = uuids(gpus())
    properties = card.kfd_node / "properties"
    properties.write_text(properties.read_text().replace("unique_id 0", "unique_id 171"))
    monkeypatch.setenv("OMNIVML_CONFIG", str(tmp_path / "config.toml"))
    keys = [derived, "GPU-00000000000000ab", "GPU-30303030-3030-3030-3030-303030306162"]
    for number, key in enumerate(keys):
        (tmp_path / "config.toml").write_text(f'[gpu."{key}"]\nname = "Key {number}"')
        (gpu,) = gpus()
        assert (n.nvmlDeviceGetName(gpu), n.nvmlDeviceGetUUID(gpu)) == (f"Key {number}", keys[2])


def test_the_released_config_file_matches_under_the_placeholder(gpus, on, tmp_path, monkeypatch):
    monkeypatch.setenv("OMNIVML_ROOT", str(unpack("framework16", tmp_path / "root")))
    config = shutil.copy(shared("released/d828aab/config.toml"), tmp_path)
    monkeypatch.setenv("OMNIVML_CONFIG", str(config))
    monkeypatch.setenv(CUDA, "0")
    on("6.4.43484")
    first = gpus()[0]
    assert (n.nvmlDeviceGetName(first), uuids([first])) == ("By UUID [ZLUDA]", [PLACEHOLDER])
