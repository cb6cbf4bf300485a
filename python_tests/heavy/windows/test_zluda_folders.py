"""Folders with the files, imports and exports of ZLUDA's releases for Windows, and of the fork's."""

import json
import shutil

import pytest

from testbed.tool import OWN_NVML, contents
from testbed.wine import BIN, NVML, OMNIVML, SMI, compile_c, own_lines, windows_path

# From each one's source: the HIP that it imports, a telling export, and its programs.
RELEASES = {
    "fork": ("amdhip64_6.dll", "zluda_get_hip_object", ["zluda.exe"]),
    "v4": ("amdhip64_6.dll", "cuDeviceGet", ["zluda_with.exe"]),
    "v5": ("amdhip64_6.dll", "cuCheckpointProcessLock", ["zluda_with.exe"]),
    "v6": ("amdhip64_7.dll", "cuCheckpointProcessLock", ["zluda.exe", "zluda_precompile.exe"]),
}
DECLARED = {"OMNIVML_GPUS": "rtx4090"}


def zluda_folder(folder, release):
    hip, export, programs = RELEASES[release]
    folder.mkdir(parents=True)
    compile_c("int hipInit(unsigned flags) { return 0; }", folder / hip)
    cuda = f"int hipInit(unsigned); int {export}(void) {{ return hipInit(0); }}"
    compile_c(cuda, folder / "nvcuda.dll", folder / hip)
    compile_c(OWN_NVML, folder / "nvml.dll")
    for name in ("zluda_redirect.dll", *programs):
        (folder / name).write_bytes(b"MZ")
    return folder


def refusal(wine, *arguments):
    result = wine.run(OMNIVML, "zluda", *arguments, check=False)
    assert result.returncode == 1
    return own_lines(result.stderr)[0]


def doctor(wine, folder):
    env = DECLARED | {"WINEPATH": folder}
    report = json.loads(wine.run(OMNIVML, "doctor", "--json", env=env, check=False).stdout)
    return report, {finding["id"]: finding for finding in report["findings"]}


@pytest.mark.parametrize(
    ("release", "versions"),
    [("fork", "12.2 536.25"), ("v4", "12.4 551.61"), ("v5", "12.8 570.65"), ("v6", "13.0 580.88")],
)
def test_the_release_gives_the_versions(wine, tmp_path, release, versions):
    folder = zluda_folder(tmp_path / "zluda", release)
    command = [OMNIVML, "run", "--zluda", folder, "--", SMI, "--version"]
    lines = wine.run(*command, env=DECLARED | {"OMNIVML_CUDA_VERSION": ""}).stdout.splitlines()
    assert f"{lines[3].split()[-1]} {lines[2].split()[-1]}" == versions


def test_a_cuda_that_is_loaded_counts_whatever_its_case_and_folder(nvml, tmp_path):
    folder = zluda_folder(tmp_path / "zluda", "fork")
    (folder / "zluda_redirect.dll").unlink()
    cuda = (folder / "nvcuda.dll").rename(folder / "NvCuda.DLL")
    script = f"""
        print(n.nvmlSystemGetCudaDriverVersion())
        n.nvmlShutdown()
        ctypes.CDLL({windows_path(cuda)!r})
        n.nvmlInit()
        print(n.nvmlSystemGetCudaDriverVersion())
    """
    assert nvml(script) == "13000\n12020\n"


@pytest.mark.parametrize("release", ["fork", "v6"])
def test_install_and_uninstall(wine, nvml, tmp_path, release):
    folder = zluda_folder(tmp_path / "Comfy UI 画图/zluda", release)
    before = contents(folder)
    report, findings = doctor(wine, folder)
    assert report["library"]["provider"] == "zluda"
    assert report["zluda"]["folder"] == windows_path(folder)
    assert f'`omnivml zluda install "{windows_path(folder)}"`' in findings["zluda-nvml"]["remedy"]

    # The folder must go on working when the installer has gone.
    omnivml = shutil.copytree(BIN, tmp_path / "download") / "omnivml.exe"
    for _ in range(2):
        wine.run(omnivml, "zluda", "install", folder)
    shutil.rmtree(omnivml.parent)
    script = "print(n.nvmlDeviceGetName(gpu), n.nvmlSystemGetCudaDriverVersion())"
    cuda = {"fork": 12020, "v6": 13000}[release]
    assert nvml(script, library=folder / "nvml.dll").endswith(f" {cuda}\n")
    report, findings = doctor(wine, folder)
    assert (report["library"]["provider"], findings.keys() & {"zluda-nvml"}) == ("omnivml", set())

    wine.run(OMNIVML, "zluda", "uninstall", folder)
    assert contents(folder) == before
    assert "is not installed" in wine.run(OMNIVML, "zluda", "uninstall", folder).stdout


@pytest.mark.parametrize("installs_again", [False, True])
def test_a_zluda_that_was_unpacked_over_ours_is_what_comes_back(wine, tmp_path, installs_again):
    folder = zluda_folder(tmp_path / "zluda", "v6")
    wine.run(OMNIVML, "zluda", "install", folder)
    (folder / "nvml.dll").write_bytes(b"the newer release")
    if installs_again:
        wine.run(OMNIVML, "zluda", "install", folder)
        assert (folder / "nvml.dll").read_bytes() == NVML.read_bytes()
    wine.run(OMNIVML, "zluda", "uninstall", folder)
    assert (folder / "nvml.dll").read_bytes() == b"the newer release"
    assert not (folder / "omnivml-nvml").exists()


def test_a_folder_in_use_is_left_working(wine, tmp_path):
    folder = zluda_folder(tmp_path / "zluda", "fork")
    before = contents(folder)
    script = """
        import ctypes, subprocess, sys
        ctypes.CDLL(sys.argv[2] + "/nvml.dll")
        done = subprocess.run([sys.argv[1], "zluda", "install", sys.argv[2]], capture_output=True)
        print(done.returncode, b"close any program" in done.stderr)
    """
    assert wine.python(script, OMNIVML, folder) == "1 True\n"
    assert contents(folder)["nvml.dll"] == before["nvml.dll"]
    for action in ("install", "uninstall"):
        wine.run(OMNIVML, "zluda", action, folder)
    assert contents(folder) == before


def test_a_copy_made_by_hand_is_not_removed(wine, tmp_path):
    folder = zluda_folder(tmp_path / "zluda", "fork")
    shutil.copy(NVML, folder)
    assert "unpack ZLUDA there again" in refusal(wine, "uninstall", folder)
    assert (folder / "nvml.dll").exists()


def test_system32_is_never_written(wine, tmp_path):
    wine.stand_in(zluda_folder(tmp_path / "zluda", "v6") / "nvcuda.dll")
    before = sorted(wine.system32.iterdir())
    assert "system's own folders" in refusal(wine, "install", r"c:\WINDOWS\System32")
    assert sorted(wine.system32.iterdir()) == before


@pytest.mark.parametrize("size", [0, 300, 1500, None])
def test_another_cuda_or_a_damaged_one_is_not_zluda(wine, tmp_path, size):
    cuda = compile_c("int cuInit(unsigned flags) { return 0; }", tmp_path / "nvcuda.dll")
    cuda.write_bytes(cuda.read_bytes()[:size])
    assert "is not a ZLUDA folder" in refusal(wine, "install", tmp_path)


def test_doctor_names_a_missing_hip(wine, tmp_path):
    folder = zluda_folder(tmp_path / "zluda", "fork")
    assert "zluda-needs" not in doctor(wine, folder)[1]
    (folder / "amdhip64_6.dll").unlink()
    finding = doctor(wine, folder)[1]["zluda-needs"]
    assert "amdhip64_6.dll" in finding["message"]
    assert "`bin` on PATH" in finding["remedy"]
