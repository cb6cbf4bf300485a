"""What a guest is made from. Each part is built once, in target/kernels.

Checkouts can share that folder through a link.
"""

import fcntl
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from .debian import Archive, output, run_in

SUITE = Path(__file__).resolve().parents[1]
TARGET = SUITE.parents[1] / "target"
KERNELS = (TARGET / "kernels").resolve()

TOOLS = [
    "qemu-system-x86",
    "gcc",
    "make",
    "bash",
    "dash",
    "coreutils",
    "cpio",
    "diffutils",
    "findutils",
    "grep",
    "sed",
    "mawk",
]
# What the programs of linux-kbuild load.
TOOLS += ["libdw1t64", "libelf1t64", "libssl3t64"]
USERLAND = ["busybox-static", "python3", "librocm-smi64-1"]
PYTHON = "3.13"


def once(name: str, build: Callable[[Path], None], *inputs: object) -> Path:
    """The folder that `build` fills. It is built anew only for other `inputs`."""
    folder = KERNELS / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:8]}"
    KERNELS.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            start = time.monotonic()
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            (folder / "complete").touch()
            print(f"Prepared {name} in {time.monotonic() - start:.0f} s", file=sys.stderr)
    return folder


def tools() -> Path:
    """QEMU and a compiler. Recent kernels need a newer compiler than this machine may have."""

    def build(root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            Archive(Path(scratch), "trixie").unpack_with_dependencies(root, *TOOLS)
        (root / "usr/bin/awk").symlink_to("mawk")

    return once("tools", build, TOOLS)


def userland() -> Path:
    """The guest's programs: BusyBox, Python, ROCm SMI and the monitors."""
    requirements = SUITE / "requirements.txt"

    def build(root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            Archive(Path(scratch), "trixie").unpack_with_dependencies(root, *USERLAND)
        packages = root / "usr/lib/python3/dist-packages"
        install = "-m pip install --quiet --disable-pip-version-check --root-user-action=ignore"
        install += f" --no-deps --no-compile --ignore-requires-python --python-version={PYTHON}"
        output(sys.executable, *install.split(), f"--target={packages}", "-r", requirements)
        unused = [root / "usr/share" / name for name in ("doc", "locale", "man")]
        for folder in [
            *unused,
            root / "usr/lib/x86_64-linux-gnu/gconv",
            *packages.glob("**/tests"),
        ]:
            shutil.rmtree(folder, ignore_errors=True)
        # Compiling in the guest would take twenty times as long.
        output(*run_in(root, "python3", "-m", "compileall", "-q", "/usr/lib"))

    return once("userland", build, USERLAND, requirements.read_text())


def newest_release(archive: Archive, series: str) -> str:
    """The release, such as 6.12.107+deb13, of the newest kernel in a series or in the archive."""
    prefix = "linux-headers-" if series == "newest" else f"linux-headers-{series}."
    releases = [
        name.removeprefix("linux-headers-").removesuffix("-common")
        for name in archive.names(prefix)
        if name.endswith("-common")
    ]
    if not releases:
        raise SystemExit(f"Debian has no kernel of the series {series}.")
    return max(releases, key=lambda release: [int(n) for n in re.findall(r"\d+", release)])


def unpack_kernel(archive: Archive, release: str, root: Path) -> None:
    series = ".".join(release.split(".")[:2])
    packages = [f"linux-headers-{release}-amd64", f"linux-headers-{release}-common"]
    packages.append("linux-kbuild-6.1" if series == "6.1" else f"linux-kbuild-{release}")
    if archive.names(f"linux-modules-{release}-amd64"):
        parts = "base", "binary-unsigned", "modules"
        packages += [f"linux-{part}-{release}-amd64" for part in parts]
    else:
        packages.append(f"linux-image-{release}-amd64-unsigned")
    archive.unpack(root, *packages, f"linux-source-{series}={archive.version(packages[0])}")

    # The model needs the driver's private headers, which only the source has.
    source = root / f"usr/src/linux-source-{series}.tar.xz"
    driver = f"linux-source-{series}/drivers/gpu/drm/amd"
    output("tar", "-xf", source, "-C", root, "--strip-components=4", driver)
    source.unlink()
    makefile = root / f"usr/src/linux-headers-{release}-amd64/Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src", f"{root}/usr/src"))


def kernel(series: str) -> Path:
    """Debian's current kernel of a series: its image, modules and headers, and amdgpu's source."""
    suites = ["trixie", "trixie-security", "trixie-backports"]
    if series == "6.1":
        suites = ["bookworm", "bookworm-security"]

    def build(root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            archive = Archive(Path(scratch), *suites)
            unpack_kernel(archive, newest_release(archive, series), root)

    return once(f"linux-{series}", build, suites)


def headers(series: str) -> Path:
    (folder,) = kernel(series).glob("usr/src/linux-headers-*-amd64")
    return folder


def release(series: str) -> str:
    return headers(series).name.removeprefix("linux-headers-")


def chip(series: str) -> Path:
    """The guest module. Its objects stay in the checkout, so that a change compiles quickly."""

    def build(folder: Path) -> None:
        objects = TARGET / "chip" / release(series)
        shutil.copytree(SUITE / "chip", objects, dirs_exist_ok=True)
        make = ["make", "-s", "-C", str(headers(series)), f"M={objects}", "CC=gcc"]
        make += [f"AMD={kernel(series)}/amd", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"]
        # The module has no type information, so a warning about that tool's version is noise.
        make += ["PAHOLE_VERSION=$(CONFIG_PAHOLE_VERSION)"]
        subprocess.run(run_in(tools(), *make), check=True)
        shutil.copy(objects / "chip.ko", folder)

    sources = [path.read_text() for path in sorted(SUITE.glob("chip/*"))]
    return once(f"chip-{series}", build, release(series), sources) / "chip.ko"


def hip(series: str) -> Path:
    """A stand-in for HIP, which allocates through the guest's KFD."""
    runtime = SUITE.parents[1] / "python_tests/testbed/runtime"
    sources = runtime / "devices.c", runtime / "work.c", SUITE / "hip/kfd.c"

    def build(folder: Path) -> None:
        # Debian's linux/kfd_ioctl.h includes drm/drm.h, which only the kernel's packages have.
        (uapi,) = kernel(series).glob("usr/src/linux-headers-*-common/include/uapi")
        flags = f"-I{runtime}", f"-idirafter{uapi}", "-D__user=", "-DHIP", "-shared", "-fPIC"
        output("cc", *flags, "-pthread", *sources, "-o", folder / "libamdhip64.so.6")

    return once("hip", build, [path.read_text() for path in sources]) / "libamdhip64.so.6"
