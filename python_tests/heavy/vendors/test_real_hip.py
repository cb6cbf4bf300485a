"""NVML, doctor and nvitop against AMD's real HIP 6.3.3, which starts on the recorded machines over
a stand-in for the kernel's ioctls."""

import json
import re
import sys
from pathlib import Path

import pytest

from testbed import DIST, REPO, runtime
from testbed.hip import (
    CUDA,
    HIP,
    PLACEHOLDER,
    ROCR,
    as_a_client,
    gpu_nodes,
    lists,
    make_polaris,
    set_property,
)
from testbed.recorded import in_machine, shared, unpack
from testbed.run import compile_c, run
from testbed.tool import OMNIVML, findings, omnivml

RUNTIME = REPO / "target/hip/hip-6.3.3"
LIBRARY = RUNTIME / "lib/libamdhip64.so.6"
NVITOP_PYTHON = REPO / "target/hip/venv/bin/python"
MACHINES = sorted(path.stem for path in shared("hip/recorded").iterdir() if path.stem != "r7-240")
OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The stand-in, a program that prints HIP's list, and a ZLUDA folder."""
    folder = tmp_path_factory.mktemp("live")
    (folder / "drm").symlink_to("/usr/include/libdrm")
    options = ["-O", "-shared", "-fPIC", f"-I{folder}"]
    run("cc", *options, shared("hip/standin.c"), "-o", folder / "standin.so")
    run("cc", "-O", shared("hip/probe.c"), "-o", folder / "probe")
    source = Path(__file__).with_name("libcuda.c")
    needs = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"]
    compile_c(source, folder / "libnvcuda.so", "-shared", "-fPIC", *needs)
    (folder / "libcuda.so.1").symlink_to("libnvcuda.so")
    return folder


class Live:
    """A recorded machine on which HIP starts."""

    def __init__(self, name, built, folder):
        self.built, self.root = built, unpack(name, folder / name)
        run(sys.executable, shared("hip/prepare.py"), self.root)
        self.nodes = list(gpu_nodes(self.root).values())

    def wrapper(self, variables=(), library_path=None):
        return [
            *in_machine(self.root, "--host-proc"),
            "env",
            "HSA_DISABLE_IMAGE=1",
            f"LD_PRELOAD={self.built}/standin.so",
            f"LD_LIBRARY_PATH={DIST}/lib:{library_path or self.built}",
            *map("=".join, dict(variables).items()),
        ]

    def hip(self, variables=()):
        return json.loads(run(*self.wrapper(variables), self.built / "probe", LIBRARY).stdout)[
            "devices"
        ]

    def check_lists(self, cases):
        """Gives how many devices HIP has in each case."""
        answers = lists([{"variables": case} for case in cases], self.wrapper())
        counts = []
        for case, ours in zip(cases, answers, strict=True):
            hips = [gpu["bus_id"] for gpu in self.hip(case)]
            assert [gpu["bus_id"] for gpu in as_a_client(ours, case)] == hips, case
            counts.append(len(hips))
        return counts

    def doctor(self, variables=(), library_path=None):
        wrapper = self.wrapper({"ZLUDA_CC": "8.6", **dict(variables)}, library_path)
        return json.loads(omnivml("doctor", "--cuda", "--json", wrapper=wrapper).stdout)

    def nvitop(self, variables=()):
        script = "import nvitop; print(*(gpu.bus_id() for gpu in nvitop.Device.cuda.all()))"
        printed = run(*self.wrapper(variables), NVITOP_PYTHON, "-c", script).stdout
        return [bus_id[4:].lower() for bus_id in printed.split()]


@pytest.fixture
def live(built, tmp_path):
    return lambda name: Live(name, built, tmp_path)


def differences(report):
    return [each["id"] for each in report["findings"] if each["id"].startswith("cuda-")]


@pytest.mark.parametrize("name", MACHINES)
def test_nvml_doctor_and_nvitop_on_each_machine(live, name):
    machine = live(name)
    hips, (ours,) = machine.hip(), lists([{"variables": {}}], machine.wrapper())
    cudas = [{**gpu, "name": gpu["name"] + " [ZLUDA]"} for gpu in hips]
    report = machine.doctor()
    assert hips and report["cuda"]["devices"] == [{**gpu, "compute_cap": None} for gpu in cudas]
    if name in ("framework16", "mi308x-cpx"):
        # Their GPUs share UUIDs in CUDA. nvitop cannot tell them apart, and doctor says so.
        assert [{**gpu, "uuid": 0} for gpu in ours] == [{**gpu, "uuid": 0} for gpu in cudas]
        assert (machine.nvitop(), differences(report)) == ([], ["cuda-uuid"])
    else:
        assert ours == cudas
        assert (machine.nvitop(), differences(report)) == ([gpu["bus_id"] for gpu in hips], [])


@pytest.mark.parametrize(
    "name, variables, expected",
    [
        ("framework16", {CUDA: "0"}, ["0000:03:00.0"]),
        ("framework16", {CUDA: "1"}, ["0000:64:00.0"]),
        ("framework16", {ROCR: "1"}, ["0000:64:00.0"]),
        ("framework16", {HIP: "1", CUDA: "0"}, ["0000:64:00.0"]),
        ("mi210x8", {CUDA: "2,0"}, ["0000:03:00.0", "0000:63:00.0"]),
        ("mi308x-cpx", {CUDA: "1"}, ["0000:0a:00.1"]),
    ],
)
def test_nvitop_under_variables(live, name, variables, expected):
    machine = live(name)
    assert machine.nvitop(variables) == expected
    assert differences(machine.doctor(variables)) == []


def test_values_that_the_records_lack(live):
    cases = [
        *({HIP: value} for value in ['""', ' "2,1" ', '"1"x', '"1"2"', "'1'", '"', "xGPU-c"]),
        *({ROCR: value} for value in ["1,,", "0,1,2,3,4,5,6,7,,", "1, ", "\v1", "-0x0", "+0x2"]),
        *({ROCR: value} for value in ["-4294967295", "9" * 20, "-" + "9" * 20, "1\u00a0"]),
        {HIP: '""', CUDA: "2"},
        {HIP: "5,2", CUDA: "0,1"},
        {HIP: "0,1", CUDA: "7,3"},
        {HIP: "4", CUDA: "0,1,2"},
        {ROCR: "3,2,1", HIP: "2,0", CUDA: "1,2"},
    ]
    assert set(live("mi210x8").check_lists(cases)) == {0, 1, 2, 8}


# 6.3's ROCr knows gfx1152 and its HIP does not; neither knows gfx1153.
@pytest.mark.parametrize("gfx", [110502, 110503])
def test_a_chip_that_is_too_new(live, gfx):
    machine = live("framework16")
    # libhsakmt knows older chips by their ids, and takes only newer ones' targets from KFD.
    set_property(machine.nodes[0], "gfx_target_version", gfx)
    cases = [{}, *({name: value} for name in (ROCR, HIP, CUDA) for value in ("0", "1", "0,1"))]
    cases += [{OVERRIDE: value} for value in ("11.0.0", "11.5.2", "12.9.9", "11.0", "", "0.0.0")]
    counts = machine.check_lists(cases)
    assert (counts[0], counts[-6:]) == (1, [2, 0, 0, 0, 0, 1])
    report = machine.doctor()
    assert "HIP 6.3 does not support the gfx115" in findings(report, "warning")["unsupported-gpu"]
    assert differences(report) == []


def test_polaris_still_works_on_this_release(live):
    machine = live("rx580")
    make_polaris(machine.nodes[0])
    assert machine.check_lists([{}]) == [1]


def test_names_are_those_of_hips_own_table(live):
    """libdrm 2.4.134, whose table we hold, renamed this chip."""
    machine = live("phoenix")
    (card,) = machine.root.glob("sys/bus/pci/devices/0000:64:00.0")
    (card / "device").write_text("0x1586\n")
    (card / "revision").write_text("0xc1\n")
    ((ours,),), (hips,) = lists([{"variables": {}}], machine.wrapper()), machine.hip()
    assert ours["name"] == hips["name"] + " [ZLUDA]" == "Radeon 8060S Graphics [ZLUDA]"


def test_doctor_asks_hip_itself_and_explains_a_smaller_heap(live):
    machine = live("phoenix")
    report = machine.doctor(library_path=LIBRARY.parent)
    assert (report["cuda"]["api"], report["cuda"]["devices"][0]["uuid"]) == ("HIP", PLACEHOLDER)
    assert differences(report) == []
    warnings = findings(machine.doctor({"GPU_MAX_HEAP_SIZE": "50"}), "warning")
    assert "15716988928 bytes in CUDA" in warnings["cuda-size"] and "50%" in warnings["heap-size"]


@pytest.mark.parametrize("name", ["mi210x8", "mi308x-cpx", "rx9070xt"])
def test_a_capture_holds_what_hip_would_say_of_its_files(live, name, tmp_path, monkeypatch):
    machine = live(name)
    run(*machine.wrapper(), OMNIVML, "capture", "--cuda", tmp_path / "gpus.tar.gz")
    (replay := tmp_path / "replay").mkdir()
    run("tar", "-xf", tmp_path / "gpus.tar.gz", "-C", replay)
    manifest = (replay / "omnivml-capture.json").read_text()
    for gpu in machine.hip():
        assert gpu["bus_id"] in manifest
        assert (gpu["uuid"] in manifest) == (gpu["uuid"] == PLACEHOLDER)
    monkeypatch.setenv("OMNIVML_ROOT", str(replay))
    report = json.loads(omnivml("doctor", "--cuda", "--json").stdout)
    assert report["cuda"]["status"] == "answered"
    # Partitions share their UUID in the capture as on the machine.
    assert differences(report) == ["cuda-uuid"] * (name == "mi308x-cpx")


def test_hip_has_every_function_that_selftest_needs(tmp_path):
    """Other tests show that it needs no more than the stand-in has."""

    def functions(library):
        return set(re.findall(r" T (hip\w+)", run("nm", "--dynamic", library).stdout))

    needed = functions(runtime.build(tmp_path / "libamdhip64.so"))
    assert "hipMemsetD32" in needed and needed <= functions(LIBRARY)


def test_selftest_blames_a_hip_that_starts_and_cannot_work(live):
    """Over the stand-in, HIP allocates memory but cannot make the queue for its first fill."""
    wrapper = live("rx7900xtx").wrapper(library_path=LIBRARY.parent)
    result = omnivml("selftest", "--json", wrapper=wrapper)
    (gpu,) = json.loads(result.stdout)["gpus"]
    (check,) = gpu["checks"]
    assert (result.returncode, check["name"], check["verdict"]) == (1, "runtime", "inconclusive")
    assert (
        check["detail"].startswith("HIP (libamdhip64.so.6)") and "hipMemsetD32" in check["detail"]
    )
