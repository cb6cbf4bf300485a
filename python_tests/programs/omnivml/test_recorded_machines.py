"""The `omnivml` program on recorded machines, under strace, and without root's rights."""

import collections
import json
import re
import signal

import pytest

from testbed import LIBRARY
from testbed.machine import write
from testbed.recorded import MACHINES, in_machine, unpack
from testbed.run import python, run
from testbed.tool import NAMES, OMNIVML, capture, contents, doctor, findings, omnivml, zluda_folder
from testbed.vendors import add_intel

# Every getter that pynvml has, with no argument and with small ones. It knows nothing of the list
# of readings that `capture` takes. Events come from ROCm SMI's library, which no capture holds.
SWEEP = r"""
import ctypes, inspect, json, re

def plain(value):
    if isinstance(value, ctypes.Structure):
        return {name: plain(getattr(value, name)) for name, *_ in value._fields_ if "time" not in name.lower()}
    if isinstance(value, (list, tuple, ctypes.Array)):
        return [plain(item) for item in value]
    if isinstance(value, n.nvmlFriendlyObject):
        return vars(value)
    return value if isinstance(value, (int, str)) else type(value).__name__

n.nvmlInit()
answers = {"versions": [n.nvmlSystemGetDriverVersion(), n.nvmlSystemGetCudaDriverVersion()]}
gpus = [n.nvmlDeviceGetHandleByIndex(index) for index in range(n.nvmlDeviceGetCount())]
getters = {name: call for name, call in vars(n).items() if re.match("nvmlDeviceGet(?!Handle|Count|SupportedEvent)", name)}
for index, gpu in enumerate(gpus):
    for name, call in getters.items():
        second = [*inspect.signature(call).parameters, ""][1:2]
        for rest in [[other] for other in gpus[:9]] if second == ["device2"] else [[], [0], [1], [2], [3]]:
            if rest and "Topology" not in name and not re.search("(?i)type|sensor|threshold|fan|link|size", str(second)):
                continue
            try:
                answer = plain(call(gpu, *rest))
            except n.NVMLError as error:
                answer = str(error)
            except (TypeError, AttributeError):
                continue
            if re.search("UUID|Serial|Pdi|Energy|Samples|ProcessUtil", name) and not str(answer).startswith("Not"):
                answer = "something"
            answers.setdefault(f"{index} {name}", []).append(answer)
print(json.dumps(answers))
"""
WAKING = (
    r"hwmon\d+/(?!name|temp\d_label)|busy|pp_dpm|gpu_metrics|_link_|power_dpm|^dev/dri/"
    r"|fdinfo|act_freq|throttle|residency"
)
UNPRIVILEGED = ["unshare", "--map-user=1000"]


@pytest.mark.parametrize("name", MACHINES)
def test_a_replay_answers_as_the_machine_does(name, tmp_path):
    replay = capture(tmp_path / "replay", in_machine(name))
    expected = json.loads(python(SWEEP, in_machine(name)).stdout)
    assert expected["0 nvmlDeviceGetName"]
    assert json.loads(python(SWEEP, ["env", f"OMNIVML_ROOT={replay}"]).stdout) == expected
    assert findings(doctor(["env", f"OMNIVML_ROOT={replay}"])) == {}

    root, secrets = unpack(name, tmp_path / "root"), set()
    for pattern in ("unique_id", "serial?number", "xgmi_hive_id", "cmdline", "comm"):
        files = (path for path in root.rglob(pattern) if path.is_file())
        secrets |= {path.read_bytes().split(b"\0")[0].strip() for path in files}
    for path in root.glob("sys/devices/virtual/kfd/kfd/topology/nodes/*/properties"):
        secrets |= set(re.findall(rb"(?:unique|hive)_id (\d+)", path.read_bytes()))
    kept = b"\n".join(data for _, data in contents(replay).values())
    assert [secret for secret in secrets if len(secret.strip(b"0")) > 5 and secret in kept] == []


@pytest.mark.parametrize("name", MACHINES)
def test_doctor_finds_nothing_wrong(name):
    report = doctor(in_machine(name))
    assert [finding["id"] for finding in report["findings"]] == ["nvidia"] * (name == "amd-nvidia")
    assert report["gpus"][0]["index"] == 0


@pytest.mark.parametrize("command", ["doctor", "capture"])
def test_a_sleeping_gpu_is_left_alone(machine, tmp_path, command):
    write(machine.root, {"dev/kfd": b""})
    arc = add_intel(machine, "xe")
    arc.add_client(50, device=1 << 20)
    radeon = machine.add_radeon("0000:09:00.0")

    def opened():
        tracer = ["strace", "-f", "-qq", "-etrace=open,openat", "-o", tmp_path / "trace"]
        arguments = [command, tmp_path / "gpus.tar.gz"] if command == "capture" else [command]
        run("env", "OMNIVML_DEVICES=all", *tracer, OMNIVML, *arguments)
        paths = re.findall(f'"{machine.root}/([^"]*)"', (tmp_path / "trace").read_text())
        return {path.rsplit("/")[-1] for path in paths if re.search(WAKING, path)}

    assert {"pwm1", "gpu_busy_percent", "pp_dpm_sclk", "current_link_speed", "act_freq"} <= opened()
    for card in (radeon, arc.card):
        card.set_power(runtime_status="suspended", control="auto")
    assert opened() == set()


def test_closed_device_nodes(radeon, machine):
    write(machine.root, {"dev/kfd": b"", "etc/group": "render:x:44:"})
    in_render_group = [*UNPRIVILEGED, "--map-group=44"]
    assert findings(doctor(in_render_group)) == {}
    # The owner's bits apply to us, so the group's open nothing.
    (machine.root / "dev/dri/renderD128").chmod(0o060)
    report = doctor(in_render_group)
    assert report["gpus"][0]["index"] == 0
    assert re.search("renderD128, so .* usermod -aG render ", findings(report)["permissions"])
    (machine.root / "dev/kfd").chmod(0)
    assert re.search("dev/kfd, so .* mode 0660", findings(doctor(in_render_group))["permissions"])


def test_a_zluda_folder_that_cannot_be_written(tmp_path):
    folder = zluda_folder(tmp_path / "zluda")
    folder.chmod(0o555)
    before = contents(folder)
    result = omnivml("zluda", "install", folder, wrapper=UNPRIVILEGED)
    assert (
        result.returncode == 1 and f"cannot write to {folder}: Permission denied" in result.stderr
    )
    assert contents(folder) == before


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_stopped_at_every_change(tmp_path, command, fault):
    folder = zluda_folder(tmp_path / "zluda")
    original = contents(folder)
    working = [(folder / "libnvml.so").read_bytes(), LIBRARY.read_bytes()]
    changes = "/^(mkdir|rmdir|rename|link|symlink|unlink|f?chmod)(at2?)?$,write,fsync"
    trace = tmp_path / "trace"

    def attempt(*options):
        if command == "uninstall":
            run(OMNIVML, "zluda", "install", folder)
        return omnivml("zluda", command, folder, wrapper=["strace", "-qq", "-o", trace, *options])

    assert attempt(f"-etrace={changes}").returncode == 0
    calls = collections.Counter(re.findall(r"^\w+(?=\()", trace.read_text(), re.MULTILINE))
    assert calls.total() > 5
    run(OMNIVML, "zluda", "uninstall", folder)

    for call, number in [(name, index + 1) for name in calls for index in range(calls[name])]:
        for recovery in (["uninstall"], ["install", "uninstall"]):
            status = attempt(f"-einject={call}:{fault}:when={number}").returncode
            assert status == -signal.SIGKILL if "KILL" in fault else status in (0, 1)
            assert all((folder / name).read_bytes() in working for name in NAMES), (call, number)
            for step in recovery:
                run(OMNIVML, "zluda", step, folder)
                assert (folder / NAMES[0]).read_bytes() == working[step == "install"]
            assert contents(folder) == original, (call, number)
