"""Runs the Windows build under Wine, always in an empty network namespace.

Wine proves loading, the ABI and our own logic. It has no GPU interfaces: those are stand-in DLLs.
Run as a module, this makes the prefix that every test process then copies.
"""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
import tempfile
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from testbed import REPO
from testbed.run import run

TOOLS = Path(os.environ.get("WINDOWS_TOOLS", REPO / "target/windows-tools"))
PYTHON = TOOLS / "python/python.exe"
BIN = REPO / "target/dist-windows/bin"
NVML, SMI, OMNIVML = BIN / "nvml.dll", BIN / "nvidia-smi.exe", BIN / "omnivml.exe"
OFFLINE = ("unshare", "--map-root-user", "--net")

# Rust's hash tables import this from bcryptprimitives.dll, which Wine 8 lacks.
PROCESS_PRNG = """
#include <windows.h>
#include <ntsecapi.h>
BOOL WINAPI ProcessPrng(BYTE *data, SIZE_T size) { return RtlGenRandom(data, size); }
"""


def windows_path(path: Path) -> str:
    """What a Windows program calls a file of this machine."""
    return "Z:" + str(path.absolute()).replace("/", "\\")


def compile_c(source: Path | str, output: Path, *flags: object) -> Path:
    """Compile a file, or C text, with MinGW: to a DLL if the output's name ends so."""
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(source, str):
            (Path(folder) / "source.c").write_text(source)
            source = Path(folder) / "source.c"
        kind = ["-shared"] if output.suffix == ".dll" else []
        options = ["-Wall", "-Werror", "-O1", f"-I{REPO}/include", *kind]
        run("x86_64-w64-mingw32-gcc", *options, source, "-o", output, *flags)
    return output


def own_lines(stderr: str) -> list[str]:
    """Standard error, less the advice of Debian's `wine` to install its 32-bit half."""
    lines = stderr.splitlines()
    return [line for line in lines if not re.search("wine32|multiarch|i386", line)]


@functools.cache
def _namespace() -> subprocess.Popen[bytes]:
    """A process that keeps an empty network namespace until this one ends.

    Its loopback is up, since asyncio on Windows talks to itself through that.
    """
    pipe, script = subprocess.PIPE, "ip link set lo up && echo && exec cat"
    holder = subprocess.Popen([*OFFLINE, "sh", "-c", script], stdin=pipe, stdout=pipe)
    assert holder.stdout and holder.stdout.readline(), "needs user namespaces and iproute2"
    return holder


def _offline() -> list[str]:
    """Wine's server can set a program's affinity only if they share their namespaces."""
    return ["nsenter", f"--target={_namespace().pid}", "--user", "--net", "--preserve-credentials"]


def _environment(prefix: Path) -> dict[str, str]:
    return {
        **os.environ,
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": os.environ.get("WINEDEBUG", "-all"),
        # No offer to download Mono or Gecko, no menu entries, and no debugger to wait for.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
        "DISPLAY": "",
        "LC_ALL": "C.UTF-8",
        "PYTHONUTF8": "1",
    }


def _control(prefix: Path, *command: str) -> None:
    """Run a command that may leave Wine's services behind, which would hold a pipe open."""
    quiet, env = subprocess.DEVNULL, _environment(prefix)
    subprocess.run(
        [*_offline(), *command], env=env, stdin=quiet, stdout=quiet, stderr=quiet, check=True
    )


class Wine:
    """A running Windows. Leaving its `with` block takes back every file that was placed."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.drive_c = prefix / "drive_c"
        self.system32 = self.drive_c / "windows/system32"
        self._undo = ExitStack()

    def __enter__(self) -> Wine:  # noqa: PYI034 (`Self` needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def start(
        self, *command: object, env: Mapping[str, object] | None = None, cwd: Path | None = None
    ) -> subprocess.Popen[bytes]:
        """Start a program with three pipes. A `Path`, here or in `env`, becomes Windows's path.

        The program gets this process's variables too, but not PATH: WINEPATH is put before its own.
        """

        def text(value: object) -> str:
            return windows_path(value) if isinstance(value, Path) else str(value)

        variables = _environment(self.prefix)
        variables.update({name: text(value) for name, value in (env or {}).items()})
        words, pipe = [*_offline(), "wine", *map(text, command)], subprocess.PIPE
        process = subprocess.Popen(
            words, env=variables, cwd=cwd, stdin=pipe, stdout=pipe, stderr=pipe
        )
        self._undo.callback(process.wait)
        self._undo.callback(process.kill)
        return process

    def run(
        self,
        *command: object,
        env: Mapping[str, object] | None = None,
        cwd: Path | None = None,
        check: bool = True,
    ) -> subprocess.CompletedProcess[str]:
        """Run a program to its end. Its output keeps its line ends."""
        process = self.start(*command, env=env, cwd=cwd)
        out, err = (data.decode(errors="replace") for data in process.communicate(timeout=300))
        if check and process.returncode != 0:
            raise AssertionError(f"{command} gave {process.returncode}:\n{out}{err}")
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def python(
        self, script: str, *arguments: object, env: Mapping[str, object] | None = None
    ) -> str:
        """What a script prints in Windows's Python, with plain line ends."""
        result = self.run(PYTHON, "-c", textwrap.dedent(script), *arguments, env=env)
        return result.stdout.replace("\r\n", "\n")

    def place(self, content: Path | str, target: Path) -> Path:
        """Put a copy of a file, or a text, somewhere on `drive_c`.

        Never write to a file that is there already: it is a hard link to every test's copy.
        """
        for folder in reversed(target.parents):
            if not folder.exists():
                folder.mkdir()
                self._undo.callback(shutil.rmtree, folder)
        if target.exists():
            kept = Path(tempfile.mkdtemp(dir=self.prefix)) / target.name
            target.rename(kept)
            self._undo.callback(kept.rename, target)
        target.write_bytes(content.read_bytes() if isinstance(content, Path) else content.encode())
        self._undo.callback(target.unlink, missing_ok=True)
        return target

    def stand_in(self, dll: Path, name: str | None = None) -> Path:
        """Put a DLL in System32, in place of Wine's own if it has one."""
        return self.place(dll, self.system32 / (name or dll.name))


@contextmanager
def booted() -> Iterator[Path]:
    """A running copy of the prefix, so that test processes do not see each other's stand-ins."""
    with tempfile.TemporaryDirectory(dir=TOOLS, prefix="running-") as folder:
        prefix = Path(folder) / "prefix"
        run("cp", "--archive", "--link", TOOLS / "prefix", prefix)
        # Wine rewrites these in place.
        for file in (*prefix.glob("*.reg"), prefix / ".update-timestamp"):
            file.unlink()
            shutil.copy(TOOLS / "prefix" / file.name, file)
        # It ends by itself after this many idle seconds, should this process be killed.
        _control(prefix, "wineserver", "--persistent=600")
        try:
            _control(prefix, "wine", "cmd", "/c", "exit")
            yield prefix
        finally:
            _control(prefix, "sh", "-c", "wineserver --kill; wineserver --wait")


def make_prefix() -> None:
    prefix = TOOLS / "prefix"
    shutil.rmtree(prefix, ignore_errors=True)
    prefix.mkdir(parents=True)
    _control(prefix, "sh", "-ec", "wineboot --init; wine winecfg -v win10; wineserver --wait")
    primitives = Wine(prefix).system32 / "bcryptprimitives.dll"
    if not primitives.exists():
        compile_c(PROCESS_PRNG, primitives)


if __name__ == "__main__":
    make_prefix()
