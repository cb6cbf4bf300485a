"""Every option and subcommand of NVIDIA's manual for driver 610, on three kinds of GPU.

In the tables, `a|b` are two spellings of one option.
"""

import itertools
import re

import pytest

from testbed.machine import properties, write
from testbed.smi import attempt
from testbed.tool import contents

# A command line, and what its output must match.
ANSWERED = {
    "-h|--help": "Usage: nvidia-smi",
    "--version": "CUDA Version +: 13.0",
    "-L|--list-gpus": r"\AGPU 0: .*\nGPU 1: .*\n\Z",
    "-B|--list-excluded-gpus": r"\ANo excluded devices found.\n\Z",
    "-col|--columns": "Memory-Usage",
    "-q|--query|-a": "Attached GPUs +: 2",
    "-q -i|--id|-g 1 -d|--display COMPUTE": r"GPUs +: 2\nGPU \S+\n +Compute Mode +: Default\n\n\Z",
    "-q -u|--unit": r"\n\nHIC Info +: N/A\nAttached Units +: 0\n\n\Z",
    "-q -u -x|--xml-format": "<cuda_version>13.0<",
    "-q -x --dtd": r"<!DOCTYPE nvidia_smi_log \[\n<!ELEMENT",
    "--dtd": r"<!ELEMENT gpu \(",
    "--dtd -u": "<!ELEMENT attached_units ",
    "-lmci|--lock-memory-clock-info": "Memory Clock Lock: (Runtime modifiable|N/A)",
    "--query-gpu=index --format=csv": r"\Aindex\n0\n1\n\Z",
    "--query-supported-clocks=mem,gr --format=csv": r"\Amemory \[MHz\], graphics",
    "--query-compute-apps=pid --format=csv": r"\Apid\n\Z",
    "--query-accounted-apps=pid --format=csv": r"\Apid\n\Z",
    "--query-retired-pages=retired_pages.cause --format=csv": r"\Aretired_pages.cause\n",
    "--query-remapped-rows=remapped_rows.pending --format=csv": r"\[N/A\]",
    "--help-query-gpu|--help-query-supported-clocks|--help-query-compute-apps": '"timestamp"',
    "--help-query-accounted-apps|--help-query-retired-pages|--help-query-remapped-rows": "gpu_uuid",
    "dmon -c|--count 1 -s|--select pucvmet": "# gpu +pwr .* txpci",
    "dmon -c 1 -d|--delay 2 -o|--options DT": "#Date +Time +gpu",
    "dmon -c 1 -s m --format csv": r"\A#gpu, fb, bar1, ccpm\n#Idx, MB, MB, MB\n0, \d+, ",
    "dmon -c 1 -s m -o DT --format=csv,nounit": r"\A#Date, Time, gpu, fb, .*\n\d{8}, [\d:]{8}, 0, ",
    "dmon -c 1 -s m -i 1 --format csv,noheader,nounit": r"\A1, \d+, \S+, 0\n\Z",
    "dmon -c 1 -s m --format noheader": r"\A# Idx +MB",
    "pmon -c 1 -s um -d 2 -o T -i 0": "pid +type +sm .* fb",
    "topo -m|--matrix|-all|-mp|--matrix_pci": r"\nGPU1\t\S+\t X \t\d[\d,-]*\t0\t\tN/A\n",
    "topo -gpu": r"\nGPU1\t\S+\t X \n",
    "topo -cpu": r"\nGPU1\t\d[\d,-]*\t0\t\tN/A\n",
    "topo -p2p|--p2pstatus r|w|n|a|p": r"\n GPU0\tX\t(OK|NS)\t\n",
    "topo -c|--cpu 9999": "affinity with CPU 9999 are:\nNone",
    "topo -n|--nearest_gpus 0 -i 0": r"Device 0 is connected by way of .*:\nNone",
    "topo -p|--gpu_path -i 0,1": "Device 0 is connected to device 1 by way of",
    "topo -C|--get-numa-id-of-nearby-cpu -i 1": r"\ANUMA IDs of closest CPU: 0\n\Z",
    "topo -M|--get-numa-id-of-nearby-mem -i 1": r"\ANUMA IDs of closest memory: 0\n\Z",
    "topo -gnid|--gpu-numa-id -i 1": ": N/A",
    "nvlink -s|--status|--dataRate|-c|--capabilities|-p|--pcibusid|-R|--remotelinkinfo": "ink",
    "nvlink -e|--errorcounters|-ec|--crcerrorcounters|-info|--info": "Link 0: |support Nvlink",
    "nvlink -gt|--getthroughput d|r -l|--link 0 -i 1": "Link 0: .*: N/A|support Nvlink",
    "conf-compute -q": "CC State {19}: OFF",
    "conf-compute -f|--get-cc-feature": r"\ACC status: OFF\n\Z",
    "conf-compute -d|--get-devtools-mode": "DevTools Mode: OFF",
    "conf-compute -e|--get-environment": "CC Environment: UNAVAILABLE",
    "conf-compute -gc|--get-cpu-caps|-gg|--get-gpus-caps|-mgm|--get-multigpu-mode": ": None",
    "conf-compute -grs|--get-gpus-ready-state": "Ready state: not-ready",
    "conf-compute -gm|--get-mem-size-info": r"size: +0 KiB\nUnprotected memory size: \d{8,} KiB",
    "drain -q|--query": "is: not draining.",
    "-q -d FBC_STATS": "Active Sessions +: 0",
    "--query-gpu=addressing_mode": "None",
    "pci -gErrCnt": "REPLAY_COUNTER: ",
}

# Made on AMD's GPUs, and a warning on a declared one.
CHANGES = [
    "-pl|--power-limit 250",
    "-pl 250 -sc|--scope 0",
    "-lgc|--lock-gpu-clocks 500,2500",
    "-lgc 500,2500 -m|--mode 0",
    "-rgc|--reset-gpu-clocks",
    "-lmc|--lock-memory-clocks 96,1249",
    "-rmc|--reset-memory-clocks",
]

WARNED = [
    "-pm|--persistence-mode 0|1|ENABLED",
    "-e|--ecc-config 0|1",
    "-p|--reset-ecc-errors 0|AGGREGATE",
    "-c|--compute-mode 0|EXCLUSIVE_PROCESS",
    "-dm|--driver-model|-fdm|--force-driver-model 1",
    "-dm TCC --no-driver-restart",
    "--gom=0",
    "-vm|--virt-mode 3",
    "--lock-gpu-clocks=tdp,tdp",
    "-lgc 500,2500 --mode=1",
    "-ac|--applications-clocks 2505,875",
    "-rac|--reset-applications-clocks",
    "-acp 0|UNRESTRICTED",
    "-lmcd|--lock-memory-clocks-deferred 1593",
    "-rmcd|--reset-memory-clocks-deferred",
    "--set-vf-derate -30",
    "-pl 250 --scope 1|2",
    "-cc|--cuda-clocks 1",
    "-am|--accounting-mode 0|1",
    "-caa|--clear-accounted-apps",
    "--auto-boost-default=0|--auto-boost-permission=0",
    "-mig|--multi-instance-gpu 0|1",
    "-gtt|--gpu-target-temp 70",
    "-den|--dram-encryption 1",
    "--set-hostname node1",
    "-t|--toggle-led AMBER",
    "nvlink -re|--reseterrorcounters",
    "nvlink -r|-sc|-sLowPwrThres|-sBwMode|-sLWidth 1",
    "conf-compute -srs|-sm|-skr 1",
    "pci -cErrCnt",
    "mig -cgi 19:2,3g.20gb -C",
    "mig -cci|-dci|-dgi -gi 1",
    "vgpu -shm|-smts 1",
    "vgpu set-scheduler-state -p 1",
    "drain -p 0000:03:00.0 -m 1",
    "drain --pciid=0000:03:00.0 -r|-d",
    "clocks --sparse-operation-mode=1",
    "boost-slider --vboost 1",
    "compute-policy --set-timeslice=2",
    "gpm -s 1",
    "power-profiles -sr|-cr|-or 2",
    "power-smoothing -s|-spp|-ptf|-rur|-rdr|-rdh 1",
    "rusd -spm all",
]

# A command line, and words of the reason.
REFUSED = {
    "-q --debug=log": "omnivml capture",
    "-r|--gpu-reset": "resets no GPU",
    "-r bus": "resets no GPU",
    "--get-hostname": "racks",
    "--get-vf-derate-info": "derates",
    "dmon --gpm-metrics|--gpm-options 1": "performance monitor",
    "topo -nic|-nvme": "only GPUs",
    "nvlink -g|-gc 0": "withdrawn",
    "nvlink -gLowPwrInfo|-cBridge": "do not tell",
    "nvlink -gBwMode|-gLWidth": "only the speed",
    "conf-compute -gkr": "no keys",
    "pci -gCnt": "only a rate",
    "vgpu": "No supported devices in vGPU mode",
    "vgpu -q|-s|-c|-u|-p": "hosts vGPUs",
    "base-clocks": "no base clocks",
    "ccu": "old name",
    "clocks": "synchronized boost",
    "boost-slider|compute-policy -l": "other drivers have no",
    "power-hint -gc 1350 -t 60 -p 0": "estimate",
    "gpm -g": "performance monitor",
    "power-profiles -l|-gr": "not supported on this device",
    "power-smoothing -ppd": "only NVIDIA's GPUs",
    "c2c -s|-e": "link to the CPU",
    "prm --list": "registers",
    "rusd": "buffer",
    "soc -q": "tegrastats",
    "encodersessions": "pmon",
    "event-log|cper": "records",
    "daemon|replay|stats": "dmon",
}


def spellings(line):
    return itertools.product(*(word.split("|") for word in line.split()))


@pytest.fixture(params=["radeon", "instinct", "declared"])
def kind(request, machine, monkeypatch):
    """Two GPUs of that kind. The Instincts are joined by XGMI, and have ECC."""
    if request.param == "declared":
        monkeypatch.setenv("OMNIVML_GPUS", "h100:2")
    for address, other in [("0000:03:00.0", 2), ("0000:04:00.0", 1)]:
        if request.param == "radeon":
            machine.add_radeon(address)
        elif request.param == "instinct":
            card = machine.add_radeon(address, device=0x740F, gfx=90010)
            link = properties(type=11, node_to=other, weight=15)
            write(card.kfd_node, {"io_links/0/properties": link})
            card.set(**{"ras/features": "feature mask: 0x1", "ras/umc_err_count": "ue: 0\nce: 0"})
    return request.param


def test_questions_are_answered(kind):
    for line, pattern in ANSWERED.items():
        for arguments in spellings(line):
            result = attempt(*arguments)
            assert (result.returncode, result.stderr) == (0, ""), arguments
            assert re.search(pattern, result.stdout), (arguments, result.stdout)


def test_changes_are_made_where_the_gpu_has_them(kind, machine):
    tables = {path: path.read_text() for path in machine.root.glob("sys/devices/**/pp_dpm_*")}
    for line in CHANGES:
        for arguments in spellings(line):
            # A write replaces a plain file, but not the driver's table.
            for path, levels in tables.items():
                path.write_text(levels)
            result = attempt(*arguments)
            assert result.returncode == 0, (arguments, result.stdout)
            # An MI210's driver takes no levels for its memory.
            is_lacking = kind == "declared" or (kind == "instinct" and line.startswith("-lmc"))
            assert ("Treating as warning" in result.stdout) == is_lacking, arguments


def test_a_change_that_the_gpu_lacks_is_a_warning_and_changes_nothing(kind, machine):
    before = contents(machine.root)
    warning = (
        r"(.* is already .*\n)?.* is not supported for GPU 00000000:0[24]:00.0.\n"
        r"Treating as warning and moving on.\nAll done.\n"
    )
    for line in WARNED:
        for arguments in spellings(line):
            result = attempt(*arguments, "-i", 1)
            assert result.returncode == 0, arguments
            assert re.fullmatch(warning, result.stdout), (arguments, result.stdout)
    assert contents(machine.root) == before


def test_only_the_present_mode_is_said_to_be_set_already(kind):
    said = {
        "-pm 0": "Persistence mode is already Disabled for GPU",
        "-c 0": "Compute mode is already set to DEFAULT for GPU",
        "-am 0": "Accounting mode is already Disabled for GPU",
    }
    if kind == "instinct":
        said["-e 1"] = "ECC support is already Enabled for GPU"
    for line in ["-pm 0", "-pm 1", "-c 0", "-c 3", "-am 0", "-am 1", "-e 1", "-mig 0"]:
        first = attempt(*line.split()).stdout.splitlines()[0]
        assert first.startswith(said[line]) if line in said else "already" not in first, line


def test_the_rest_is_refused_with_its_reason(kind):
    for line, reason in REFUSED.items():
        for arguments in spellings(line):
            result = attempt(*arguments)
            assert result.returncode == 3, arguments
            assert reason in result.stdout + result.stderr, arguments
    for option in ["-lgip", "-lgipp", "-lgi", "-lcip", "-lci"]:
        result = attempt("mig", option)
        assert (result.returncode, result.stdout) == (6, "No MIG-supported devices found.\n")


def test_each_subcommand_has_a_help_that_needs_no_gpu(machine):
    """That of a subcommand which shows something names each of its options."""
    helps = {}
    for line in [*ANSWERED, *WARNED, *REFUSED, "fbcsessions -l -i"]:
        for name, *options in spellings(line):
            if name.startswith("-"):
                continue
            if name not in helps:
                helps[name] = attempt(name, "-h").stdout
                assert helps[name].startswith(f"Usage: nvidia-smi {name} "), name
            if "It shows nothing" not in helps[name]:
                named = {word.split("=")[0] for word in options if word.startswith("-")}
                assert named <= set(re.findall(r"-[\w-]+", helps[name])), line
    assert set(helps) <= set(attempt("-h").stdout.split())
