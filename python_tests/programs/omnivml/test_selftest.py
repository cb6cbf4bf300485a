"""`omnivml selftest` on the modelled drivers: it passes what is right, and fails what is wrong."""

import fcntl
import gzip
import json
import os
import pickle
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pynvml as n
import pytest

from testbed import GIB, MIB
from testbed.machine import write
from testbed.processes import wait_until
from testbed.run import run as run_program
from testbed.selftest import PATH, Scenario, build_stand_ins, devices, play, processes_on
from testbed.tool import omnivml

READINGS = {"memory", "process", "load", "clock", "power", "energy"}
TWO = ["Mi210", "Mi210"]
FIRST = ["--json", "--gpu", "0"]


@pytest.fixture(scope="module")
def plays(request, tmp_path_factory):
    """The run of every chosen test's scenario. Only the first of pytest's workers plays them."""
    chosen = [item for item in request.session.items if item.path == request.path]
    chosen = [item for item in chosen if "run" in item.fixturenames]
    scenarios = {item.name: item.callspec.params["run"] for item in chosen}
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if hasattr(request.config, "workerinput") else base) / "private"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "runs").exists():
            build_stand_ins(folder / "built")
            with ThreadPoolExecutor(len(scenarios)) as pool:
                futures = {
                    name: pool.submit(play, scenario, folder / "built", folder / str(number))
                    for number, (name, scenario) in enumerate(scenarios.items())
                }
            runs = {name: future.exception() or future.result() for name, future in futures.items()}
            (folder / "runs").write_bytes(pickle.dumps(runs))
    return pickle.loads((folder / "runs").read_bytes())


@pytest.fixture
def run(request, plays):
    run = plays[request.node.name]
    if isinstance(run, Exception):
        raise run
    print(run.stderr, run.stdout.partition('"samples"')[0])
    assert run.leftovers == []
    assert not any(truth["writes"] for truth in run.truths)
    return run


def on(**scenarios):
    return pytest.mark.parametrize("run", scenarios.values(), ids=list(scenarios), indirect=True)


def under_load(run, reading, gpu=0):
    samples = run.report["gpus"][gpu]["samples"]
    return max(sample[reading] or 0 for sample in samples if sample["phase"] == "load")


@on(
    # Its auditor offers ZLUDA's own NVML in place of ours.
    zluda=Scenario(
        ["Rx6600"], "zluda", variables={"LD_AUDIT": "{built}/zluda/zluda_ld"}, kernel="7.2"
    ),
    zluda_v4=Scenario(
        ["Mi210"],
        "zluda",
        variables={
            "FAKE_LACKS": "cuMemGetInfo_v2 cuMemcpyDtoD_v2",
            "FAKE_DEVICES": devices(["Mi210"]).replace("0000:03:00.0", "none"),
        },
    ),
    wheel=Scenario(["Mi210"], "none", variables={"PYTHONPATH": "{built}/site"}),
    jetson=Scenario(["OrinNano"], "cuda"),
    apu=Scenario(["Phoenix"]),
    second_is_visible=Scenario(
        TWO,
        variables={
            "HIP_VISIBLE_DEVICES": "1",
            "FAKE_DEVICES": devices(TWO).splitlines()[1],
            "FAKE_SLOTS": "1",
        },
    ),
    never_woken=Scenario(["Rx6600"], variables={"OMNIVML_WAKE": "never"}),
    lagging_sensors=Scenario(["Mi210"], wrong="lag"),
)
def test_right_readings_pass(run):
    assert (run.status, run.report["result"]) == (0, "pass")
    assert run.named("pass") >= READINGS | {"identity"}


@on(hip=Scenario(["Rx6900Xt", "Rx6600"], arguments=["--json", "--output", "report.tar.gz"]))
def test_two_radeons_and_their_archive(run, tmp_path, monkeypatch, gpus):
    assert (run.status, run.report["version"], run.report["result"]) == (0, 1, "pass")
    # The clock and the power at full load, from tests/drivers' boards.
    for gpu, figures in enumerate([(2660, 255), (2750, 100)]):
        assert run.named("pass", gpu) == set(run.checks(gpu)) >= READINGS | {"sleep", "other-gpus"}
        assert (under_load(run, "clock", gpu), under_load(run, "power", gpu)) == figures
    assert run.truths[1]["asleep"]

    run_program("tar", "-xf", run.folder / "report.tar.gz", "-C", tmp_path)
    assert json.loads((tmp_path / "omnivml-selftest.json").read_text()) == run.report
    unpacked = gzip.decompress((run.folder / "report.tar.gz").read_bytes())
    for secret in b"private", b"5eed0000", b"35656564-3030", str(0x5EED << 48).encode():
        assert secret not in unpacked

    def replay(name):
        monkeypatch.setenv("OMNIVML_ROOT", str(tmp_path / name))
        loads = [n.nvmlDeviceGetUtilizationRates(gpu).gpu for gpu in gpus()]
        return loads, [n.nvmlDeviceGetMemoryInfo(gpu).used > GIB for gpu in gpus()]

    assert replay("idle") == ([0, 0], [False, False])
    assert replay("load-0") == ([100, 0], [True, False])
    assert replay("load-1") == ([0, 100], [False, True])


# Each fault of wrong_readings.c, the check that must fail, and the others that may.
FAULTS = {
    "swapped-index": ("identity", READINGS | {"other-gpus"}),
    "one-memory-for-all": ("other-gpus", set()),
    "stuck-memory": ("memory", set()),
    "memory-in-kB": ("memory", set()),
    "memory-never-freed": ("memory", set()),
    "missing-process": ("process", set()),
    "other-pid": ("process", set()),
    "process-memory-in-KiB": ("process", set()),
    "stuck-load": ("load", set()),
    "load-never-falls": ("load", set()),
    "load-as-fraction": ("load", set()),
    "load-in-hundredths": ("load", set()),
    "stuck-clock": ("clock", set()),
    "clock-in-kHz": ("clock", set()),
    "clock-in-GHz": ("clock", set()),
    "stuck-power": ("power", {"energy"}),
    "power-in-W": ("power", set()),
    "power-in-uW": ("power", set()),
    "stuck-energy": ("energy", set()),
    "double-energy": ("energy", set()),
    "kept-awake": ("sleep", set()),
}


def with_fault(fault):
    check = FAULTS[fault][0]
    models = {"identity": TWO, "other-gpus": TWO, "sleep": ["Rx6600"]}.get(check, ["Mi210"])
    return Scenario(models, arguments=FIRST, wrong=fault)


@on(**{fault: with_fault(fault) for fault in FAULTS})
def test_a_wrong_reading_fails_its_check(run, request):
    check, others = FAULTS[request.node.callspec.id]
    assert (run.status, run.report["result"]) == (1, "fail")
    assert run.named("fail") - others == {check}


def fill(machine):
    """Another program leaves 2 GiB of the 8 free."""
    machine.card.hold(6 * GIB - 16 * MIB)


@on(nearly_full=Scenario(["Rx6600"], before=fill))
def test_it_takes_at_most_a_quarter_of_the_free_memory(run):
    assert run.status == 0
    assert 100 * MIB < run.truths[0]["most_used"] - 6 * GIB <= 2 * GIB / 4


def remove_proof_of_idleness(machine):
    (machine.root / "sys/class/drm/card0/device/power/runtime_usage").unlink()


@on(plain_kernel=Scenario(["Rx6600"], before=remove_proof_of_idleness))
def test_a_card_that_any_fast_monitor_keeps_awake_is_no_failure(run):
    assert run.status == 0 and "monitor keeps it awake" in run.checks()["sleep"]["detail"]


# What is not our failure, the check that says so, and its words.
HINDRANCES = {
    "busy": (
        Scenario(["Rx6900Xt"], before=lambda machine: machine.card.start_job(95)),
        ("load", "busy already"),
    ),
    "small_rise": (Scenario(["Phoenix"], wrong="busy-cpu"), ("power", "small rise")),
    "crash": (Scenario(["Mi210"], variables={"FAKE_FAULT": "crash"}), ("runtime", "crashed")),
    "crash_at_work": (
        Scenario(["Mi210"], variables={"FAKE_FAULT": "crash-at-work"}),
        ("runtime", "crashed"),
    ),
    "hang_at_work": (
        Scenario(["Mi210"], variables={"FAKE_FAULT": "hang-at-work"}),
        ("runtime", "hangs"),
    ),
    "intel": (Scenario(["ArcB580"]), ("runtime", "job of your own")),
    "failing_command": (
        Scenario(["Mi210"], arguments=["--json", "--", "sh", "-c", "exit 7"]),
        ("command", "7"),
    ),
    "missing_command": (
        Scenario(["Mi210"], arguments=["--json", "--", "./missing"]),
        ("command", "No such file"),
    ),
}


@on(**{name: scenario for name, (scenario, _) in HINDRANCES.items()})
def test_what_is_not_our_failure_is_told_as_that(run, request):
    name, words = HINDRANCES[request.node.callspec.id][1]
    assert (run.status, run.report["result"], run.named("fail")) == (1, "inconclusive", set())
    assert name in run.named("inconclusive") and words in run.checks()[name]["detail"]


@on(text=Scenario(["Mi210"], arguments=[], variables={"PATH": "{built}/tools:" + PATH}))
def test_the_text_has_the_table_amd_smi_and_the_plot(run):
    lines = [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert run.status == 0 and "GPU 0" in run.stderr
    assert {line.split()[0] for line in lines if " pass " in line} >= READINGS
    assert {"omnivml 100 1700 300 1200", "amd-smi 97 1690 291 1201"} <= set(lines)
    assert any(re.fullmatch("load ▁[▁█]*██▁+ 0 to 100 %", line) for line in lines)


def add_nvidias_driver(machine):
    write(machine.root, {"dev/nvidiactl": b""})


@on(
    nvidia=Scenario(
        # This card only takes the work. The stand-in for NVIDIA's library has fixed figures.
        ["ArcB580"],
        variables={
            "LD_LIBRARY_PATH": "{built}/nvidia:{built}/cuda",
            "FAKE_DEVICES": f"0000:09:00.0 {'0' * 32} {16000 * MIB} Stand-in 0",
            "STAND_IN_GPUS": "1",
        },
        before=add_nvidias_driver,
    )
)
def test_nvidias_figures_stand_beside_ours(run):
    figures = {"load": 81, "clock": 2500, "power": 120.5, "memory": 600}
    beside = [{"source": source, **figures} for source in ("omnivml", "NVIDIA's library")]
    assert run.report["gpus"][0]["beside"] == beside
    assert run.named("pass") >= {"runtime", "identity"} and "memory" in run.named("fail")


def command(device):
    """A shell's job, with a child that has left its session."""
    return ["--json", "--", "sh", "-c", f"setsid sleep 600 & {{built}}/job {device} & wait"]


@on(intel=Scenario(["ArcB580", "ArcB580"], arguments=command(1), kernel="7.2"))
def test_a_command_is_the_load(run):
    assert (run.status, [gpu["result"] for gpu in run.report["gpus"]]) == (0, ["skipped", "pass"])
    assert run.named("pass", 1) >= READINGS - {"memory"} | {"sleep"}
    assert "memory" in run.named("skipped", 1)


def interrupted(send, number, arguments=()):
    def under_load(machine, program):
        truth = machine.card.truth
        assert wait_until(lambda: truth()["memory_used"] > 500 * MIB and truth()["load"] > 0, 200)
        # The program, its reader, and the load.
        assert len(processes_on(machine)) >= 3
        send(program.pid, number)

    return Scenario(["Mi210"], arguments=arguments, during=under_load)


@on(
    ctrl_c=interrupted(os.killpg, signal.SIGINT),
    kill=interrupted(os.kill, signal.SIGKILL),
    command_and_ctrl_c=interrupted(os.killpg, signal.SIGINT, command(0)),
    command_and_hangup=interrupted(os.killpg, signal.SIGHUP, command(0)),
    command_and_kill=interrupted(os.kill, signal.SIGKILL, command(0)),
    command_and_kill_of_the_group=interrupted(os.killpg, signal.SIGKILL, command(0)),
)
def test_nothing_is_left_running(run):
    assert run.status < 0 and run.leftovers == []


def test_no_gpu(machine):
    result = omnivml("selftest")
    assert result.returncode == 1 and "GPU" in result.stdout + result.stderr


@pytest.mark.parametrize(
    "option, value, words",
    [
        ("--gpu", "1", "names no single GPU"),
        ("--gpu", "", "names no single GPU"),
        ("--gpu", "0,0", "names no single GPU"),
        ("--output", "missing/report.tar.gz", "No such file"),
        ("--output", "notes.txt/report.tar.gz", "Not a directory"),
        ("--output", "notes.txt", "notes.txt"),
        ("--output", "folder", "folder"),
        ("--output", "/proc/report.tar.gz", "/proc"),
    ],
)
def test_a_slip_is_told_before_the_test(radeon, tmp_path, monkeypatch, option, value, words):
    write(tmp_path, {"notes.txt": "mine", "folder/file": ""})
    monkeypatch.chdir(tmp_path)
    result = omnivml("selftest", option, value)
    (message,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "") and words in message
    assert (tmp_path / "notes.txt").read_text() == "mine\n"
