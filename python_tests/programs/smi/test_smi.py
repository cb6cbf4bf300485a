"""nvidia-smi on machines built from files. tests/smi pins the layout of each format."""

import contextlib
import csv
import datetime
import re
import shutil
import signal
import struct
import subprocess
from xml.etree import ElementTree

import pytest

from testbed import GIB, MIB
from testbed.machine import amdgpu_client, write
from testbed.run import run
from testbed.smi import PROGRAM, attempt, query, smi

# What `add_radeon` writes, and where each format has it: CSV, its value, -q, XML.
READINGS = [
    ("memory.total", "24576 MiB", "FB Memory Usage/Total", "fb_memory_usage/total"),
    ("memory.used", "300 MiB", "FB Memory Usage/Used", "fb_memory_usage/used"),
    ("memory.free", "24276 MiB", "FB Memory Usage/Free", "fb_memory_usage/free"),
    ("utilization.gpu", "37 %", "Utilization/GPU", "utilization/gpu_util"),
    ("utilization.memory", "12 %", "Utilization/Memory", "utilization/memory_util"),
    ("fan.speed", "40 %", "Fan Speed", "fan_speed"),
    ("clocks.sm", "1790 MHz", "Clocks/SM", "clocks/sm_clock"),
    ("clocks.mem", "1249 MHz", "Clocks/Memory", "clocks/mem_clock"),
    ("clocks.max.gr", "2500 MHz", "Max Clocks/Graphics", "max_clocks/graphics_clock"),
    ("gpu_bus_id", "00000000:03:00.0", "PCI/Bus Id", "pci/pci_bus_id"),
    ("vbios_version", "113-SAMPLE-001", "VBIOS Version", "vbios_version"),
    *(
        (field, value, f"GPU Power Readings/{label}", f"gpu_power_readings/{tag}")
        for field, value, label, tag in [
            ("power.draw.average", "150.00 W", "Average Power Draw", "average_power_draw"),
            ("enforced.power.limit", "290.00 W", "Current Power Limit", "current_power_limit"),
            ("power.default_limit", "300.00 W", "Default Power Limit", "default_power_limit"),
            ("power.min_limit", "200.00 W", "Min Power Limit", "min_power_limit"),
            ("power.max_limit", "330.00 W", "Max Power Limit", "max_power_limit"),
        ]
    ),
]


def outline(report):
    """The values of one GPU's -q, each under the labels that lead to it."""
    path, values = [], {}
    for line in report.splitlines():
        label, _, value = line.partition(" : ")
        path[(len(line) - len(line.lstrip())) // 4 :] = [label.strip()]
        values["/".join(path[1:])] = value
    return values


def test_csv_report_and_xml_give_the_machines_figures(radeon):
    report, xml = outline(smi("-q")), ElementTree.fromstring(smi("-q", "-x"))
    for field, value, label, tag in READINGS:
        assert smi(f"--query-gpu={field}", "--format=csv,noheader") == value + "\n"
        assert (report[label], xml.findtext(f"gpu/{tag}")) == (value, value)


def test_figures_that_csv_writes_in_its_own_way(radeon):
    expected = {
        "temperature.gpu": "55",
        "temperature.gpu.tlimit": "43",
        "temperature.memory": "62",
        "pcie.link.gen.current": "3",
        "pcie.link.gen.gpumax": "4",
        "pcie.link.width.current": "8",
        "pci.device_id": "0x744C1002",
        "pci.sub_device_id": "0x471E1DA2",
        "pci.baseClass": "0x3",
        "compute_cap": "8.6",
        "serial": "[N/A]",
        "fabric.state": "N/A",
    }
    assert query(",".join(expected)) == [list(expected.values())]


def test_an_unknown_figure_is_not_zero(radeon):
    radeon.set(mem_busy_percent=None)
    radeon.set_hwmon(power1_average=None)
    assert query("utilization.gpu,utilization.memory,power.draw") == [["37", "[N/A]", "[N/A]"]]
    assert " N/A /  290W " in smi()


def test_memory_is_rounded_up(radeon):
    radeon.set(mem_info_vram_used=300 * MIB + 1)
    assert query("memory.used,memory.free") == [["301", "24276"]]


def test_driver_590_has_withdrawn_some_fields(radeon, monkeypatch):
    fields = "power.management,clocks.applications.gr"
    assert query(fields) == [["Enabled", "[N/A]"]]
    assert "nvsmi_device_v12.dtd" in smi("-q", "-x")
    monkeypatch.setenv("OMNIVML_CUDA_VERSION", "13.1")
    assert query(fields) == [["[Requested functionality has been deprecated]"] * 2]


def fixed_zone(hours):
    """A zone file as RFC 8536 lays it out: version 1, one type of local time, no transitions."""
    counts = struct.pack(">6I", 0, 0, 0, 0, 1, 4)
    return b"TZif" + bytes(16) + counts + struct.pack(">iBB", hours * 3600, 0, 0) + b"TST\0"


@pytest.mark.parametrize("name", ["EAST-11", "Far/East", ":Far/East", "{}/Far/East"])
def test_timestamps_are_local(radeon, monkeypatch, tmp_path, name):
    (tmp_path / "Far").mkdir()
    (tmp_path / "Far/East").write_bytes(fixed_zone(11))
    monkeypatch.setenv("TZDIR", str(tmp_path))
    monkeypatch.setenv("TZ", name.format(tmp_path))
    zone = datetime.timezone(datetime.timedelta(hours=11))
    before = datetime.datetime.now(zone) - datetime.timedelta(seconds=1)
    stamps = [(query("timestamp")[0][0], "%Y/%m/%d %H:%M:%S.%f"), (smi()[:24], "%c")]
    for text, shape in stamps:
        moment = datetime.datetime.strptime(text, shape).replace(tzinfo=zone)
        assert before <= moment <= datetime.datetime.now(zone)
    assert re.fullmatch(r".*\.\d{3}", stamps[0][0])


def test_sections(radeon):
    report = outline(smi("-q", "-d", "temperature,SUPPORTED_CLOCKS"))
    assert report["Temperature/GPU Shutdown Temp"] == "105 C"
    assert report["Supported Clocks/Memory/Graphics"] == "500 MHz"
    assert {path.split("/")[0] for path in report} == {"", "Temperature", "Supported Clocks"}


def test_micromambas_probe_has_the_cuda_version_and_no_units(monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", "h100")
    monkeypatch.setenv("OMNIVML_CUDA_VERSION", "12.4")
    xml = ElementTree.fromstring(smi("--query", "-u", "-x"))
    assert (xml.findtext("cuda_version"), xml.findtext("attached_units")) == ("12.4", "0")
    assert xml.find("gpu") is None


def test_supported_clocks(radeon):
    lines = smi("--query-supported-clocks=mem,gr", "--format=csv").splitlines()
    assert lines[:3] == ["memory [MHz], graphics [MHz]", "1249 MHz, 2500 MHz", "1249 MHz, 500 MHz"]
    assert lines[-1] == "96 MHz, 500 MHz"


def test_every_way_to_name_a_gpu(machine, monkeypatch):
    machine.add_radeon(unique_id=0x1111)
    machine.add_radeon("0000:0a:00.0", unique_id=0xABCD << 48).set(serial_number="692251001124")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    uuid = query("uuid")[1][0]
    for name in ["1", uuid, uuid[:12], "00000000:0A:00.0", "0a:00.0", "692251001124", "1,1"]:
        assert query("index,count", "-i", name) == [["1", "2"]], name
    assert query("index", "--id=1, 0") == [["0"], ["1"]]
    for name in ["2", "0,2", "", "GPU-", "-1"]:
        result = attempt("-i", name)
        assert (result.returncode, result.stdout) == (6, "No devices were found\n"), name


def test_only_compute_processes_are_apps(machine, radeon):
    machine.add_compute_process(41, "python3 train.py", radeon, 2 * GIB)
    machine.add_process(40, "/usr/bin/Xorg", {4: amdgpu_client(radeon, 9, vram=50 * MIB, gfx=1)})
    apps = smi("--query-compute-apps=pid,name,used_memory", "--format=csv,noheader")
    assert apps == "41, python3, 2048 MiB\n"
    table = [line.split()[4:8] for line in smi().splitlines()[-3:-1]]
    assert table == [["40", "G", "/usr/bin/Xorg", "50MiB"], ["41", "C", "python3", "2048MiB"]]
    monitor = [line.split() for line in smi("pmon", "-c", 1, "-s", "m").splitlines()[2:]]
    assert monitor == [
        ["0", "40", "G", "50", "0", "Xorg"],
        ["0", "41", "C", "2048", "0", "python3"],
    ]


def test_names_stay_text(machine, radeon, monkeypatch):
    monkeypatch.setenv("OMNIVML_NAME", '"<b>&, x')
    machine.add_compute_process(41, "x", radeon, GIB)
    name = '"a, b</c>&\x1b[2J\r\n\x9b\u2028\uffff'.encode() + b"\xff"
    write(machine.root, {"proc/41/cmdline": name})
    apps = ["--query-compute-apps=gpu_name,name,pid", "--format=csv,noheader"]
    for arguments in [[], ["-L"], ["-q"], ["-q", "-x"], ["pmon", "-c", 1], apps]:
        assert re.sub("[\n\t]", "", smi(*arguments)).isprintable(), arguments
    assert {len(line) for line in smi().splitlines()[1:]} == {0, 91}
    (row,) = csv.reader(smi(*apps).splitlines(), skipinitialspace=True)
    assert row[2:] == ["41"]
    xml = ElementTree.fromstring(smi("-q", "-x"))
    assert xml.findtext("gpu/product_name") == '"<b>& x'
    assert xml.findtext(".//process_name").startswith('"a, b</c>&?[2J')


def test_dmon(radeon):
    titles, _, *rows = (line.split() for line in smi("dmon", "-c", 2, "-s", "pcm").splitlines())
    assert titles == ["#", "gpu", "pwr", "gtemp", "mtemp", "mclk", "pclk", "fb", "bar1", "ccpm"]
    assert rows == [["0", "150", "55", "62", "1249", "1790", "300", "16", "0"]] * 2


def test_topology(machine):
    switch = ["pci0000:00", "0000:00:01.0", "0000:01:00.0"]
    machine.add_radeon("0000:03:00.0", route=[*switch, "0000:02:00.0"])
    machine.add_radeon("0000:04:00.0", route=[*switch, "0000:02:01.0"])
    machine.add_radeon("0000:05:00.0").set(local_cpulist="1,4-6", numa_node=0)
    rows = [line.split("\t") for line in smi("topo", "-m").splitlines()]
    assert rows[1] == ["GPU0", " X ", "PIX", "PHB", "0-3", "0", "", "N/A"]
    assert rows[3] == ["GPU2", "PHB", "PHB", " X ", "1,4-6", "0", "", "N/A"]


def test_power_limit(radeon):
    assert smi("-pl", 250) == (
        "Power limit for GPU 00000000:03:00.0 was set to 250.00 W from 290.00 W.\nAll done.\n"
    )
    refused = attempt("-pl", 500)
    assert refused.returncode == 2
    assert "should be between 200.00 W and 330.00 W" in refused.stdout
    assert int((radeon.hwmon / "power1_cap").read_text()) == 250_000_000


def test_a_change_touches_only_the_gpu_named(machine):
    cards = [machine.add_radeon(), machine.add_radeon("0000:0a:00.0")]
    modes = [card.dir / "power_dpm_force_performance_level" for card in cards]
    for lock, said, reset in [("-lgc", "gpuClkMin 500", "-rgc"), ("-lmc", "memClkMin 772", "-rmc")]:
        assert said in smi("-i", 1, lock, "500,2500")
        assert [mode.read_text().strip() for mode in modes] == ["auto", "manual"]
        assert smi("-i", 1, reset) == "All done.\n"
        assert modes[1].read_text().strip() == "auto"


def test_an_unsupported_change_is_a_warning_unless_asked(radeon):
    radeon.set_hwmon(power1_cap=None)
    for change in [("-pl", 250), ("-pm", 1)]:
        assert smi(*change).endswith("Treating as warning and moving on.\nAll done.\n")
        assert attempt(*change, "-eow").returncode == 3


@contextlib.contextmanager
def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, *arguments], text=True, **pipes) as loop:
        try:
            yield loop
        finally:
            loop.kill()


def test_a_loop_reads_afresh_and_has_one_header(radeon):
    with start("--query-gpu=utilization.gpu", "--format=csv", "-lms", "20") as loop:
        assert loop.stdout.readline() == "utilization.gpu [%]\n"
        assert loop.stdout.readline() == "37 %\n"
        radeon.set(gpu_busy_percent=99)
        later = next(line for _, line in zip(range(5000), loop.stdout) if line != "37 %\n")
        assert later == "99 %\n"
        loop.stdout.close()
        assert (loop.wait(60), loop.stderr.read()) == (0, "")


@pytest.mark.parametrize("arguments", [["-l", "3600"], ["dmon", "-d", "3600"]])
def test_a_round_is_flushed_and_an_interrupt_is_quiet(radeon, arguments):
    with start(*arguments) as loop:
        assert loop.stdout.readline()
        loop.send_signal(signal.SIGINT)
        assert (loop.wait(60), loop.stderr.read()) == (0, "")


def test_no_gpu_has_a_capture_session(radeon):
    with start("fbcsessions", "-l", "3600") as loop:
        titles, _, row = (loop.stdout.readline() for _ in range(3))
    assert titles.startswith("# GPU   Session   Process   Display   Session Diff. Map  Class. Map")
    assert (row.split(), len(row)) == (["0", *"-" * 13], len(titles))


def test_a_lost_gpu_leaves_the_others_shown(machine):
    lost, _ = machine.add_radeon(), machine.add_radeon("0000:0a:00.0")
    with start("--query-gpu=index,memory.used", "--format=csv,noheader", "-lms", "20") as loop:
        assert loop.stdout.readline() == "0, 300 MiB\n"
        lost.dir.rename(machine.root / "gone")
        assert any(line == "0, [GPU is lost]\n" for _, line in zip(range(5000), loop.stdout))
        assert loop.stdout.readline() == "1, 300 MiB\n"
        loop.stdout.close()
        assert loop.wait(60) == 15


def test_a_file_is_replaced_only_by_output(radeon, tmp_path):
    file = tmp_path / "out"
    file.write_text("old\n" * 100)
    assert attempt("-L", "-i", 7, "-f", file).returncode == 6
    assert file.read_text() == "old\n" * 100
    assert smi("-L", "-f", file) == ""
    assert file.read_text() == smi("-L")


@pytest.mark.parametrize("file", ["/dev/full", "/no/such/folder"])
def test_a_failed_write_is_reported(radeon, file):
    result = attempt("-f", file)
    assert result.returncode == 255
    assert f"cannot write to {file}" in result.stderr


def test_its_file_may_have_any_name(radeon, tmp_path):
    assert run(shutil.copy(PROGRAM, tmp_path / "renamed"), "-L").stdout == smi("-L")


def test_with_no_gpu(machine):
    result = attempt("--query-gpu=compute_cap", "--format=csv")
    assert result.returncode == 9
    assert result.stdout.startswith("NVIDIA-SMI has failed because it couldn't communicate")
    (advice,) = result.stderr.splitlines()
    assert "OMNIVML_GPUS=" in advice
    assert "--query-gpu" in smi("--help")


def test_with_every_gpu_hidden(radeon, monkeypatch):
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "7")
    result = attempt("-L")
    assert (result.returncode, result.stdout) == (6, "No devices were found\n")
    assert "visibility" in result.stderr
