"""The routes that compile on the user's machine."""

import os
import pwd
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from installed import (
    DOCUMENTS,
    MEMORY,
    ON_MACHINE,
    PYNVML_JOB,
    SMI_JOB,
    VERSION,
    Environment,
    check_omnivml_run,
    names,
    package,
    unpack,
)

from testbed import MIB, REPO
from testbed.run import run
from testbed.users import ALICE, BOB, as_user, give, public_folder


@pytest.fixture(scope="module", autouse=True)
def _quick_builds():
    """These prove what each route ships and installs; the other tests run the optimised code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CARGO_TARGET_DIR", str(REPO / "target/packaging/from-source"))
        patch.setenv("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
        patch.setenv("CARGO_PROFILE_RELEASE_LTO", "false")
        yield


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The address of a repository that holds what git would commit of the working tree."""
    folder = tmp_path_factory.mktemp("repository")
    run("git", "init", folder)
    listing = run("git", "-C", REPO, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listing.stdout.split("\0"):
        if (REPO / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--message=snapshot")
    return folder.as_uri()


def cargo_install(root, *arguments):
    run("cargo", "install", "--locked", "--root", root, *arguments, timeout=3600)


def test_the_readmes_first_commands_as_printed(tmp_path, repository, monkeypatch):
    block = (REPO / "README.md").read_text().split("```sh\n")[1].split("```")[0]
    install, *uses = block.splitlines()
    run("git", "clone", repository, tmp_path / "checkout")
    run(sys.executable, "-m", "venv", tmp_path / "environment")
    monkeypatch.chdir(tmp_path / "checkout")
    monkeypatch.setenv("PATH", f"{tmp_path}/environment/bin:{os.environ['PATH']}")

    # Only the first needs the network.
    run("sh", "-c", install, timeout=3600)
    name, table, declared, doctor = (run(*ON_MACHINE, "sh", "-c", line).stdout for line in uses)
    assert name == "AMD Radeon RX 7900 XTX\n"
    assert f"{MEMORY // MIB}MiB" in table
    assert "H100" in declared
    assert "No problems found." in doctor
    Environment(tmp_path / "environment").check()


# After the checkout's build, so that cargo compiles again only if the sdist lacks a file.
def test_pip_install_from_the_sdist(tmp_path):
    Environment.create(
        tmp_path / "environment", "--no-cache-dir", package(f"omnivml-{VERSION}.tar.gz")
    ).check()


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    """The `omnivml` that `cargo install` makes from the crate."""
    folder = tmp_path_factory.mktemp("bundled")
    source = unpack(package("*.crate"), folder / "crate")
    assert names(source) >= DOCUMENTS
    cargo_install(folder / "cargo", "--path", source)
    shutil.rmtree(source)
    return folder / "cargo/bin/omnivml"


def test_cargo_install_from_the_crate_puts_only_omnivml_on_path(tmp_path, bundled):
    assert names(bundled.parent) == {"omnivml"}
    check_omnivml_run(bundled)
    assert len(names(tmp_path / "data/omnivml")) == 1


def test_the_bundle_under_sudo_leaves_the_users_home_alone(bundled):
    with public_folder() as public:
        (public / "root").mkdir()
        (public / "home").mkdir()
        home = give(public / "home", ALICE)
        # Root's real home is hidden, so that the test leaves nothing in it.
        roots = Path(pwd.getpwuid(0).pw_dir).resolve()
        hide = ["unshare", "-m", "sh", "-c", 'mount --bind "$0" "$1" && shift && exec "$@"']
        sudo = [*hide, public / "root", roots, "env", f"HOME={home}", f"XDG_DATA_HOME={home}/data"]
        result = run(*sudo, shutil.copy(bundled, public), "env")
        assert f"{home} belongs to another user" in result.stderr
        assert f"LD_LIBRARY_PATH='{roots}/.local/share/omnivml/" in result.stdout
        assert not names(home)
        assert len(names(public / "root/.local/share/omnivml")) == 1


@pytest.mark.parametrize("depth", range(4))
def test_the_bundle_uses_no_folder_that_another_user_made(bundled, depth):
    with public_folder() as public:
        public.chmod(0o1777)
        alice = [*as_user(ALICE), "env", "-u", "HOME", f"XDG_DATA_HOME={public}/data"]
        command = [*alice, shutil.copy(bundled, public), "env"]
        subprocess.run(command, umask=0o077, check=True)
        [lib] = public.glob("data/omnivml/*/lib")
        assert {path.stat().st_mode & 0o077 for path in (public / "data").rglob("*")} == {0}

        bobs = give([lib, *lib.parents][depth], BOB)
        run("chmod", "-R", "a+rX", bobs)
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (result.returncode, result.stdout) == (1, "")
        assert f"{bobs} belongs to another user" in result.stderr


def test_cargo_install_from_git_adds_nvidia_smi_when_asked(tmp_path, repository):
    root = tmp_path / "cargo"
    cargo_install(root, "--git", repository, "omnivml", "--features", "smi")
    assert names(root / "bin") == {"omnivml", "nvidia-smi"}
    check_omnivml_run(root / "bin/omnivml")
    assert int(run(*ON_MACHINE, root / "bin/nvidia-smi", *SMI_JOB[1:]).stdout) == MEMORY // MIB


def test_cargo_build_leaves_a_library_to_preload_and_both_programs(tmp_path, repository):
    run("git", "clone", repository, tmp_path / "checkout")
    run("env", f"--chdir={tmp_path}/checkout", "cargo", "build", "--release", timeout=3600)
    built = Path(os.environ["CARGO_TARGET_DIR"], "release")
    preloaded = [*ON_MACHINE, "env", f"LD_PRELOAD={built}/libnvidia_ml.so"]
    assert int(run(*preloaded, sys.executable, "-c", PYNVML_JOB).stdout) == MEMORY
    assert int(run(*ON_MACHINE, built / "nvidia-smi", *SMI_JOB[1:]).stdout) == MEMORY // MIB
    check_omnivml_run(built / "omnivml")


def test_a_crate_can_depend_on_the_repository(tmp_path, repository):
    (tmp_path / "src").mkdir()
    shutil.copy(REPO / "examples/list.rs", tmp_path / "src/main.rs")
    shutil.copy(REPO / "Cargo.lock", tmp_path)
    (tmp_path / "Cargo.toml").write_text(f"""
        package = {{ name = "dependent", edition = "2024" }}
        dependencies.omnivml = {{ git = "{repository}", default-features = false }}
    """)
    run("cargo", "build", "--release", f"--manifest-path={tmp_path}/Cargo.toml", timeout=3600)
    listed = run(*ON_MACHINE, Path(os.environ["CARGO_TARGET_DIR"], "release/dependent"))
    assert listed.stdout.startswith("GPU 0: AMD Radeon RX 7900 XTX\n")


def test_a_dependent_crate_can_leave_out_the_command_lines_dependencies():
    def crates(*flags):
        manifest = f"--manifest-path={REPO}/Cargo.toml"
        only = ["--package=omnivml", "--edges=normal", "--prefix=none"]
        tree = run("cargo", "tree", manifest, *only, *flags).stdout
        return {line.split()[0] for line in tree.splitlines()}

    for_programs = {"clap", "serde_json", "tar"}
    assert for_programs <= crates()
    assert not for_programs & crates("--no-default-features")
