"""The recipes of docs/servers.md under the real sudo and the real systemd."""

import os
import shutil
from pathlib import Path

import pynvml
import pytest

from testbed import DIST, REPO
from testbed.pages import example
from testbed.recorded import unpack
from testbed.run import run
from testbed.users import public_folder

NAMESPACES = ["unshare", "--mount", "--net", "--ipc", "--uts", "--pid", "--kill-child"]
NAMESPACES += ["--mount-proc"]
HOST = Path(__file__).with_name("private_host.sh")


class Host:
    def __init__(self, folder):
        self.folder = folder
        self.machine = unpack("rx7900xtx", folder / "machine")
        self.hwmon = next(self.machine.glob("sys/class/drm/card0/device/hwmon/hwmon*"))
        (folder / "work").mkdir()

    def run(self, script, *arguments):
        """Each call has a new copy of the system. Only the machine's /sys keeps its changes."""
        host = ["env", "-C", REPO, *NAMESPACES, HOST, self.machine, self.folder / "work"]
        return run(*host, "sh", "-ec", script, "-", *arguments).stdout

    def as_alice(self, sudoers, command, path=os.defpath):
        script = """
        printf '%s\n' "$1" >/etc/sudoers.d/test
        chmod 440 /etc/sudoers.d/test
        visudo --check >&2
        setpriv --reuid=alice --regid=alice --init-groups env -i PATH="$2" sh -c "$3" 2>&1
        """
        return self.run(script, sudoers, path, command)

    def power_limit(self):
        return int((self.hwmon / "power1_cap").read_text()) // 1_000_000


@pytest.fixture
def host():
    with public_folder() as folder:
        yield Host(folder)


ADMINISTRATOR = "alice ALL=(ALL) NOPASSWD: ALL"


def environment(folder):
    """The PATH of a virtual environment that has pynvml, and omnivml where pip puts it."""
    run("/usr/bin/python3", "-m", "venv", "--without-pip", folder)
    site = next(folder.glob("lib/python*/site-packages"))
    shutil.copy(pynvml.__file__, site)
    shutil.copytree(DIST, site / "omnivml")
    (site / "omnivml/__init__.py").touch()
    shutil.move(site / "omnivml/bin/omnivml", folder / "bin")
    return f"{folder}/bin:{os.defpath}"


def test_the_setter_needs_root_and_sudo_must_come_first(host):
    setter = "nvidia-smi -pl 280; echo status $?"
    assert "status 4" in host.as_alice(ADMINISTRATOR, f"omnivml run -- {setter}")
    assert "command not found" in host.as_alice(ADMINISTRATOR, f"omnivml run -- sudo {setter}")
    assert host.power_limit() == 290


@pytest.mark.parametrize("install", ["system", "environment"])
def test_nvidia_smi_under_sudo(host, install):
    command = example("servers.md", "sudo", "sh").splitlines()[0]
    if install == "system":
        host.as_alice(ADMINISTRATOR, command)
    else:
        command = f"sudo rm -r /usr/bin/omnivml /usr/lib/omnivml && {command}"
        host.as_alice(ADMINISTRATOR, command, environment(host.folder / "environment"))
    assert host.power_limit() == 280


def test_pynvml_under_sudo(host):
    program = (
        "import pynvml as n; n.nvmlInit();"
        "n.nvmlDeviceSetPowerManagementLimit(n.nvmlDeviceGetHandleByIndex(0), 270_000)"
    )
    recipe = example("servers.md", "sudo", "sh").splitlines()[1]
    command = f"echo '{program}' >limit.py && {recipe}"
    host.as_alice(ADMINISTRATOR, command, environment(host.folder / "environment"))
    assert host.power_limit() == 270


def test_the_sudoers_rule_allows_one_change(host):
    rule = example("servers.md", "sudo", "sudoers")
    allowed = "sudo --non-interactive " + rule.split("NOPASSWD: ")[1].strip()
    host.as_alice(rule, allowed)
    assert "password is required" in host.as_alice(rule, allowed.replace("280", "300") + "; true")
    assert host.power_limit() == 280


# systemd is process 1 of the namespace, in a cgroup of its own. It knows only the journal's units
# and empty targets, so it starts nothing of this machine's.
BOOT = r"""
unit=$1 commands=$2 awaited=$3
rm -rf /etc/systemd/system /var/log/journal
mkdir /etc/systemd/system /run/units
printf '%s' "$unit" >/etc/systemd/system/gpu-log.service
systemd-analyze verify /etc/systemd/system/gpu-log.service 2>&1 | sed 's/^/verify: /'
cp /lib/systemd/system/systemd-journald.service /lib/systemd/system/systemd-journald*.socket /run/units
rm /run/units/*audit* /run/units/*@*
printf '[Unit]\nDefaultDependencies=no\n' | tee /run/units/basic.target /run/units/sysinit.target >/dev/null
printf '[Unit]\nWants=systemd-journald.service\n' >/run/units/multi-user.target
printf '[Journal]\nReadKMsg=no\nAudit=\n' >/etc/systemd/journald.conf

mount -t tmpfs cgroups /sys/fs/cgroup
mkdir /run/cgroups
mount -t cgroup2 cgroup2 /run/cgroups
own=/run/cgroups$(sed -n 's/^0:://p' /proc/self/cgroup)
group=$(mktemp -d "$own/omnivml-test-XXXXXX")
shut_down() {
    echo 1 >"$group/cgroup.kill"
    while grep -q 'populated 1' "$group/cgroup.events"; do sleep 0.1; done
    find "$group" -depth -type d -delete
}
trap shut_down EXIT
sh -ec 'echo 0 >"$0/cgroup.procs"; exec "$@"' "$group" \
    unshare --cgroup --mount --pid --fork --mount-proc sh -ec '
        mount --bind -o ro /proc/sys /proc/sys
        mount -t cgroup2 cgroup2 /sys/fs/cgroup
        exec setpriv --bounding-set=-sys_module,-sys_time,-sys_boot,-syslog,-audit_control,-audit_read \
            env -i container=test SYSTEMD_UNIT_PATH=/etc/systemd/system:/run/units \
            /lib/systemd/systemd --unit=multi-user.target' &

timeout 60 sh -c 'until [ -S /run/systemd/journal/stdout ]; do sleep 0.1; done'
inside="nsenter --all --target $(pgrep --oldest --exact systemd)"
$inside sh -ec "$(echo "$commands" | head -1)"
timeout 60 $inside sh -c 'until journalctl --unit gpu-log | grep -q "$0"; do sleep 0.2; done' "$awaited" || true
$inside sh -ec "$commands"
$inside systemctl stop gpu-log
$inside systemctl show --property=Result,NRestarts gpu-log
"""


def test_the_service_logs_readings_and_stops_cleanly(host):
    (host.machine / "sys/fs/cgroup").mkdir(parents=True)
    degrees = int((host.hwmon / "temp1_input").read_text()) // 1000
    reading = f"AMD Radeon RX 7900 XTX, {degrees}"
    unit = example("servers.md", "systemd", "ini")
    output = host.run(BOOT, unit, example("servers.md", "systemd", "sh"), reading)
    assert "verify:" not in output
    assert reading in output
    assert {"Result=success", "NRestarts=0"} <= set(output.splitlines())
