"""QEMU. A kernel is booted once and saved, and every job starts from that saved state."""

import json
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import prepare
from .debian import run_in
from .image import write_initramfs, write_job
from .prepare import SUITE

# A limit on the time of day would fail on a busy machine.
CPU_SECONDS = 600
MEMORY = "2560M"
OPTIONS = [
    # The guest's time counts instructions and skips idle spells, so the host's load does not show.
    *("-accel", "tcg", "-icount", "shift=0,sleep=off", "-rtc", "clock=vm"),
    # Without the hypervisor flag, amdgpu takes the machine for bare metal.
    *("-cpu", "Nehalem,-hypervisor", "-machine", "q35,memory-backend=ram", "-m", MEMORY),
    *("-nic", "none", "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"),
]
# `memmap` keeps the RAM that holds the cards' BARs free.
COMMAND_LINE = (
    "console=ttyS0 loglevel=5 panic=-1 oops=panic mitigations=off cryptomgr.notests "
    "init_on_alloc=0 pci=no_e820 memmap=896M$0x20000000"
)


class Qemu:
    """A running machine, with the guest's second serial line and QEMU's own protocol, QMP."""

    def __init__(self, process: subprocess.Popen[str], control: socket.socket) -> None:
        assert process.stdin and process.stdout
        self.keyboard, self.screen = process.stdin, process.stdout
        self.control = control.makefile("rw")
        self.execute("qmp_capabilities")
        # The RAM is a file already, so only the devices' state is migrated.
        wanted = [{"capability": name, "state": True} for name in ("x-ignore-shared", "events")]
        self.execute("migrate-set-capabilities", capabilities=wanted)

    def execute(self, command: str, **arguments: Any) -> None:
        print(
            json.dumps({"execute": command, "arguments": arguments}), file=self.control, flush=True
        )
        self.wait_for(lambda message: "return" in message)

    def migrate(self, command: str, file: Path) -> None:
        self.execute(command, uri=f"file:{file}")
        self.wait_for(lambda message: message.get("data") == {"status": "completed"})

    def wait_for(self, is_wanted: Callable[[Any], bool]) -> None:
        for line in self.control:
            message = json.loads(line)
            if "error" in message or message.get("data") == {"status": "failed"}:
                raise RuntimeError(f"QEMU says {line}")
            if is_wanted(message):
                return
        raise RuntimeError("QEMU has ended")


@contextmanager
def qemu(folder: Path, ram: str, *options: str | Path) -> Iterator[Qemu]:
    """The guest can read `folder`, and its kernel's log is written there."""
    ours, theirs = socket.socketpair()
    command = run_in(
        prepare.tools(),
        *("qemu-system-x86_64", *OPTIONS, *options),
        *("-object", f"memory-backend-file,id=ram,size={MEMORY},{ram}"),
        *("-serial", f"file:{folder}/log", "-serial", "stdio"),
        *("-virtfs", f"local,mount_tag=host,path={folder},security_model=none,readonly=on"),
        *("-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "qmp,mode=control"),
    )
    process = subprocess.Popen(
        ["prlimit", f"--cpu={CPU_SECONDS}", "setpriv", "--pdeathsig=KILL", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=[theirs.fileno()],
        text=True,
        errors="replace",
    )
    theirs.close()
    with process, ours:
        try:
            yield Qemu(process, ours)
        finally:
            process.kill()


def end_of_log(folder: Path) -> str:
    lines = (folder / "log").read_text(errors="replace").splitlines(keepends=True)
    return "The end of the kernel's log:\n" + "".join(lines[-200:])


def booted(series: str) -> Path:
    """The saved state of a guest that has loaded amdgpu and pytest."""
    kernel, userland = prepare.kernel(series), prepare.userland()

    def build(saved: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            image = next(path for path in kernel.rglob("vmlinuz*") if path.is_file())
            options = "-kernel", image, "-initrd", write_initramfs(kernel, folder)
            ram = f"mem-path={saved}/ram,share=on"
            with qemu(folder, ram, *options, "-append", COMMAND_LINE) as guest:
                said = ""
                while (line := guest.screen.readline()) != "## ready\n":
                    if not line:
                        raise SystemExit(f"The guest did not boot.\n{said}{end_of_log(folder)}")
                    said += line
                guest.execute("stop")
                guest.migrate("migrate", saved / "devices")

    scripts = [(SUITE / "guest" / name).read_text() for name in ("init", "boot.py")]
    parts = [(part / "complete").stat().st_mtime for part in (prepare.tools(), kernel, userland)]
    return prepare.once(f"booted-{series}", build, OPTIONS, COMMAND_LINE, scripts, parts)


def run(series: str, dist: Path, arguments: list[str], show: Callable[[str], object]) -> bool:
    """Runs `python3 -m ARGUMENTS` in a new guest, and tells whether it succeeded."""
    saved = booted(series)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_job(folder, series, dist, arguments)
        # The guest's writes to its RAM stay private, so any number can start from one file.
        ram = f"mem-path={saved}/ram,share=off,readonly=on,rom=off"
        with qemu(folder, ram, "-incoming", "defer") as guest:
            guest.migrate("migrate-incoming", saved / "devices")
            guest.execute("cont")
            print(file=guest.keyboard, flush=True)
            for line in guest.screen:
                if line.startswith("## exit"):
                    return line == "## exit 0\n"
                show(line)
        show(f"The guest crashed, or took {CPU_SECONDS} s of CPU time. {end_of_log(folder)}")
        return False
