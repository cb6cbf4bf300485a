"""The tarballs, the Debian packages and `make install`."""

import shlex
import shutil
from pathlib import Path

import pytest
from installed import (
    ARCHES,
    DOCUMENTS,
    HOST,
    MEMORY,
    ON_MACHINE,
    SMI_JOB,
    TOOLS,
    VERSION,
    check_omnivml_run,
    files,
    names,
    package,
    unpack,
)

from testbed import KIB, MIB, REPO
from testbed.recorded import in_machine
from testbed.run import run, run_unchecked

CLIENT = Path(__file__).with_name("client.c")
DEBIAN = {"x86_64": "amd64", "aarch64": "arm64"}


def tarball(arch, tmp_path):
    return unpack(package(f"*-linux-{arch}.tar.gz"), tmp_path / "unpacked")


def check_pkg_config(prefix, tmp_path, *variables):
    ask = ["env", f"PKG_CONFIG_LIBDIR={prefix}/lib/pkgconfig", *variables, "pkg-config", "omnivml"]
    assert run(*ask, "--modversion").stdout.strip() == VERSION
    run(
        "cc",
        CLIENT,
        "-o",
        tmp_path / "client",
        *shlex.split(run(*ask, "--cflags", "--libs").stdout),
    )
    output = run(*ON_MACHINE, prefix / "bin/omnivml", "run", "--", tmp_path / "client").stdout
    assert output == f"8.6 {MEMORY}\n"


def check_system_layout(prefix):
    assert names(prefix) == {"bin", "lib", "share"}
    assert names(prefix / "bin") == {"omnivml"}
    # So no file can be on a default search path under NVIDIA's name, or belong to its packages.
    assert all("omnivml" in name for name in files(prefix))
    assert names(prefix / "share/doc/omnivml") >= DOCUMENTS
    assert "omnivml" in run("man", "-M", prefix / "share/man", "omnivml").stdout
    check_omnivml_run(prefix / "bin/omnivml")


def test_the_tarball_works_wherever_it_is_moved(tmp_path):
    tree = tarball(HOST, tmp_path).rename(tmp_path / "moved here")
    assert names(tree / "share/doc/omnivml") >= DOCUMENTS | {"THIRD-PARTY.txt"}
    (tmp_path / "link").symlink_to(tree / "bin/omnivml")
    check_omnivml_run(tmp_path / "link")
    check_pkg_config(tree, tmp_path)


def on_old_glibc(arch, tree):
    """The words that run a program on the real glibc 2.17, with the tree's library."""
    libraries = REPO / f"target/packaging/conda/{arch}-conda-linux-gnu/sysroot/lib64"
    emulator = [] if arch == HOST else [f"qemu-{arch}"]
    folders = f"{libraries}:{tree}/lib:{tree}/lib/cuda-query"
    return [*emulator, libraries / "ld-2.17.so", "--library-path", folders]


def client_for(arch, tree):
    # Unoptimised, Zig would first spend most of a minute on its sanitizer's runtime.
    zig = [TOOLS / "python", "-m", "ziglang", "cc", "-O2", "-target", f"{arch}-linux-gnu.2.17"]
    run(
        *zig,
        CLIENT,
        f"-I{tree}/include",
        f"-L{tree}/lib",
        "-lnvidia-ml",
        "-o",
        "client",
        timeout=900,
    )
    return Path("client").resolve()


@pytest.mark.parametrize("arch", ARCHES)
def test_the_tarball_runs_on_glibc_2_17(arch, tmp_path):
    tree = tarball(arch, tmp_path)
    under = [*ON_MACHINE, *on_old_glibc(arch, tree)]
    assert run(*under, client_for(arch, tree)).stdout == f"8.6 {MEMORY}\n"
    assert int(run(*under, tree / "bin/nvidia-smi", *SMI_JOB[1:]).stdout) == MEMORY // MIB
    assert VERSION in run(*under, tree / "bin/omnivml", "--version").stdout


@pytest.mark.parametrize("arch", ARCHES)
def test_the_query_only_cuda_runs_on_glibc_2_17(arch, tmp_path):
    tree = tarball(arch, tmp_path)
    library = tree / "lib/cuda-query/libcuda.so.1"
    assert "soname: [libcuda.so.1]" in run("readelf", "--dynamic", library).stdout
    zig = [TOOLS / "python", "-m", "ziglang", "cc", "-target", f"{arch}-linux-gnu.2.17"]
    run(*zig, CLIENT.with_name("cuda_client.c"), library, "-o", tmp_path / "client", timeout=900)
    assert run(*ON_MACHINE, *on_old_glibc(arch, tree), tmp_path / "client").stdout == "8.6\n"

    # It gives way to a driver, here one whose cuInit prints a word and fails.
    driver = tmp_path / "driver.c"
    driver.write_text('#include <stdio.h>\nint cuInit(int flags) { return puts("driver"); }')
    run(*zig, "-O2", "-shared", driver, "-o", tmp_path / "libcuda.so.1", timeout=900)
    under = ["env", f"LD_LIBRARY_PATH={tmp_path}", *on_old_glibc(arch, tree)]
    assert run_unchecked(*under, tmp_path / "client").stdout == "driver\n"


@pytest.mark.parametrize("arch", ARCHES)
def test_zig_keeps_the_librarys_link_flags(arch, tmp_path):
    library = tarball(arch, tmp_path) / "lib/libnvidia-ml.so.1"
    dynamic = run("readelf", "--dynamic", library).stdout
    assert "soname: [libnvidia-ml.so.1]" in dynamic
    assert "NODELETE" in dynamic
    assert "libgcc_s" not in dynamic
    assert " nvml" not in run("readelf", "--relocs", "--wide", library).stdout


def test_candle_finds_the_capability_of_a_jetson(tmp_path):
    tree = tarball("aarch64", tmp_path)
    jetson = in_machine("jetson-orin-nano")
    under = [*jetson, *on_old_glibc("aarch64", tree)]
    query = run(*under, tree / "bin/nvidia-smi", "--query-gpu=compute_cap", "--format=csv")
    assert query.stdout == "compute_cap\n8.7\n"
    memory = int(run(*jetson, "grep", "MemTotal", "/proc/meminfo").stdout.split()[1]) * KIB
    assert run(*under, client_for("aarch64", tree)).stdout == f"8.7 {memory}\n"


def test_dpkg_installs_and_purges_the_deb(tmp_path):
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")
    dpkg = ["unshare", "-Ur", "dpkg", f"--root={root}", "--log=dpkg.log", "--force-bad-path"]
    run(*dpkg, "--install", package(f"*_{DEBIAN[HOST]}.deb"))
    check_system_layout(root / "usr")
    check_pkg_config(root / "usr", tmp_path, f"PKG_CONFIG_SYSROOT_DIR={root}")
    run(*dpkg, "--purge", "omnivml")
    assert names(root) == {"var"}


@pytest.mark.parametrize("arch", ARCHES)
def test_the_deb_conflicts_with_nothing_and_runs_no_script(arch, tmp_path):
    deb = package(f"*_{DEBIAN[arch]}.deb")
    assert (
        run("dpkg-deb", "--field", deb, "Conflicts", "Breaks", "Replaces", "Provides").stdout == ""
    )
    run("dpkg-deb", "--raw-extract", deb, tmp_path / "deb")
    assert names(tmp_path / "deb/DEBIAN") == {"control", "md5sums"}
    library = "lib/libnvidia-ml.so.1"
    shipped = (tmp_path / "deb/usr/lib/omnivml" / library).read_bytes()
    assert shipped == (tarball(arch, tmp_path) / library).read_bytes()


def make(*arguments):
    # `--old-file` keeps the tree that `make` has built, as `sudo make install` does.
    run("make", "-C", REPO, "--old-file=all", *arguments)


def test_make_install_twice_then_uninstall(tmp_path):
    prefix = tmp_path / "a prefix"
    for _ in range(2):
        make("install", f"PREFIX={prefix}")
    check_system_layout(prefix)
    check_pkg_config(prefix, tmp_path)
    make("uninstall", f"PREFIX={prefix}")
    assert files(prefix) == set()


def test_make_install_into_a_staging_folder(tmp_path):
    prefix, stage = tmp_path / "prefix", tmp_path / "stage"
    make("install", f"PREFIX={prefix}", f"DESTDIR={stage}")
    assert not prefix.exists()
    Path(f"{stage}{prefix}").rename(prefix)
    assert files(stage) == set()
    check_system_layout(prefix)
    check_pkg_config(prefix, tmp_path)
