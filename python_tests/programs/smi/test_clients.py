"""The command lines that real programs run, each parsed as that program parses it.

The figures are those of the recorded machines' files, which the built laptop repeats.
"""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from testbed import GIB, MIB
from testbed.machine import Machine, amdgpu_client
from testbed.recorded import MACHINES, in_machine, unpack
from testbed.run import run
from testbed.smi import PROGRAM, attempt, smi

BARE = "--format=csv,noheader,nounits"
NAMES = ["AMD Radeon RX 7700S", "AMD Radeon 780M Graphics"]


@pytest.fixture(scope="module", params=["built", "recorded"])
def laptop_root(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("laptop") / "root"
    if request.param == "recorded":
        return unpack("framework16", root)
    machine = Machine(root)
    card = machine.add_radeon(device=0x7480, revision=0xC1, vram=8176 * MIB)
    card.set(mem_info_vram_used=3100 * MIB)
    card.set_hwmon(temp1_input=34_000, power1_average=1_000_000)
    apu = machine.add_radeon(
        "0000:64:00.0", device=0x15BF, revision=0xDD, vram=4 * GIB, pool=32 * GIB
    )
    machine.add_compute_process(30, "python train.py", card, GIB)
    machine.add_process(20, "sway", {4: amdgpu_client(apu, 20, vram=20 * MIB, gfx=1)})
    return root


@pytest.fixture
def laptop(laptop_root, monkeypatch):
    monkeypatch.setenv("OMNIVML_ROOT", str(laptop_root))
    return laptop_root


def test_candle(laptop):
    assert smi("--query-gpu=compute_cap", "--format=csv").splitlines()[:2] == ["compute_cap", "8.6"]


def test_xla_builds_for_every_line(laptop, monkeypatch):
    arguments = ["--query-gpu=compute_cap", "--format=csv,noheader"]
    assert set(smi(*arguments).strip().split("\n")) == {"8.6"}
    monkeypatch.setenv("OMNIVML_GPUS", "a100,h100")
    assert smi(*arguments).strip().split("\n") == ["8.0", "9.0"]


@pytest.mark.parametrize("style", ["--format=csv,noheader", BARE])
def test_uv_accelerate_and_sglang_read_the_driver(laptop, style):
    assert smi("--query-gpu=driver_version", style).splitlines()[0] == "580.65.06"


def test_ray_sglang_and_unsloth_read_names(laptop):
    assert smi("--query-gpu=name", "--format=csv,noheader").splitlines() == NAMES


def test_accelerate(laptop):
    lines = smi("--query-gpu=count,name", "--format=csv,noheader").splitlines()
    assert [[cell.strip() for cell in line.split(",")] for line in lines] == [
        ["2", name] for name in NAMES
    ]
    assert attempt("--query-gpu=compute_capability", "--format=csv,noheader").returncode == 2


def test_sglang_takes_the_smallest_memory(laptop):
    lines = smi("--query-gpu=memory.total", BARE).strip().split("\n")
    assert min(float(line) for line in lines if re.match(r"^\d+(\.\d+)?$", line)) == 8176


def test_unsloth(laptop):
    used = re.findall(r"(\d+) M", smi("--query-gpu=memory.used", "--format=csv"))
    assert (len(used), used[0]) == (2, "3100")
    assert "GPU " in smi("-L")


def test_sglangs_killall_spares_the_desktop(laptop):
    def rows(query):
        return [[cell.strip() for cell in row.split(",")] for row in smi(query, BARE).splitlines()]

    assert rows("--query-gpu=index") == [["0"], ["1"]]
    assert rows("--query-gpu=index,memory.used,memory.total")[0] == ["0", "3100", "8176"]
    indices = {uuid: index for index, uuid in rows("--query-gpu=index,uuid")}
    doomed = {(indices[uuid], pid) for uuid, pid in rows("--query-compute-apps=gpu_uuid,pid")}
    computing = {path.name for path in (laptop / "sys/class/kfd/kfd/proc").iterdir()}
    assert {pid for _, pid in doomed} == computing != set()
    assert len(ElementTree.fromstring(smi("-q", "-x")).findall(".//pid")) > len(doomed)


def test_gputil(laptop):
    fields = (
        "index,uuid,utilization.gpu,memory.total,memory.used,memory.free,driver_version,name,"
        "gpu_serial,display_active,display_mode,temperature.gpu"
    )
    rows = [line.split(", ") for line in smi(f"--query-gpu={fields}", BARE).split("\n")[:-1]]
    assert [len(row) for row in rows] == [12, 12]
    assert [float(rows[0][at]) for at in (0, 3, 4, 5, 11)] == [0, 8176, 3100, 5076, 34]
    assert rows[0][7] == NAMES[0] and 0 <= float(rows[0][2]) <= 100


def test_triton(laptop):
    table = (laptop / "sys/bus/pci/devices/0000:03:00.0/pp_dpm_sclk").read_text()
    highest = max(map(int, re.findall(r"(\d+)Mhz", table)))
    assert [int(x) for x in smi("-i", 0, "--query-gpu=clocks.max.sm", BARE).split(",")] == [highest]


def test_nvidia_gpu_exporter(laptop):
    fields = re.findall(r'(?m)\n\s*\n^"([^"]+)"', smi("--help-query-gpu"))
    lines = smi(f"--query-gpu={','.join(fields)}", "--format=csv").splitlines()
    header, *rows = ([cell.strip() for cell in line.split(",")] for line in lines)
    assert [len(row) for row in (header, *rows)] == [len(fields)] * 3
    first = dict(zip(header, rows[0]))
    assert (first["memory.used [MiB]"], first["power.draw [W]"]) == ("3100 MiB", "1.00 W")

    apps = smi("--query-compute-apps=gpu_uuid,pid,process_name,used_gpu_memory", "--format=csv")
    header, app, *_ = (line.split(", ") for line in apps.splitlines())
    assert header == ["gpu_uuid", "pid", "process_name", "used_gpu_memory [MiB]"]
    assert app[0] == first["uuid"] and re.fullmatch(r"\d+ MiB", app[3])
    assert re.search(r"(?m)^CUDA Version\s*: 13\.0$", smi("--version"))


def test_telegraf(laptop):
    both = subprocess.check_output([PROGRAM, "-q", "-x"], stderr=subprocess.STDOUT, text=True)
    assert re.search(r'<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12\.dtd">', both)
    gpus = ElementTree.fromstring(both).findall("gpu")
    assert [gpu.findtext("product_name") for gpu in gpus] == NAMES
    tags = ["fb_memory_usage/used", "temperature/gpu_temp", "gpu_power_readings/power_draw"]
    assert [gpus[0].findtext(tag).split()[0] for tag in tags] == ["3100", "34", "1.00"]


def test_codecarbon_and_ollama(laptop):
    assert attempt("--help").returncode == 0
    assert re.search(r"CUDA Version: (\d+\.\d+)", smi())[1] == "13.0"


def test_sglangs_report_shows_two_hives():
    matrix = run(*in_machine("mi210x8"), PROGRAM, "topo", "-m").stdout.splitlines()
    assert matrix[1].split("\t")[:9] == ["GPU0", " X ", *["NV1"] * 3, *["SYS"] * 4]
    links = run(*in_machine("mi210x8"), PROGRAM, "nvlink", "-s", "-i", 0).stdout
    assert re.findall(r"Link (\d+):", links) == ["0", "1", "2"]


@pytest.mark.parametrize("name", MACHINES)
def test_every_format_on_every_machine(name, tmp_path, monkeypatch):
    monkeypatch.setenv("OMNIVML_ROOT", str(unpack(name, tmp_path / "root")))
    count = len(smi("-L").splitlines())
    assert {len(line) for line in smi().splitlines()[1:]} == {0, 91}
    assert len(ElementTree.fromstring(smi("-q", "-x")).findall("gpu")) == count > 0
    assert smi("-q").count("\nGPU ") == count
    assert len(smi("dmon", "-c", 1, "-s", "pucvmet").splitlines()) == 2 + count
    assert len(smi("pmon", "-c", 1).splitlines()) >= 2 + count


def test_a_change_without_the_right():
    words = [*map(str, in_machine("rx7900xtx")), PROGRAM, "-lgc", "500,3000"]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    assert result.returncode == 4
    assert "does not have permission to change clocks" in result.stdout


def test_a_query_reads_only_what_it_asks_for(laptop):
    query = ["-i", 0, "--query-gpu=temperature.gpu", BARE]
    trace = run("strace", "-e", "trace=open,openat", PROGRAM, *query)
    assert trace.stdout == "34\n"
    sensors = r"(temp\d_input|power\d_\w+|freq\d_input|pp_dpm_\w+|mem_info_\w+_used|fdinfo)"
    assert set(re.findall(sensors, trace.stderr)) == {"temp1_input"}
