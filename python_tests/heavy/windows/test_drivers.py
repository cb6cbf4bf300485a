"""The library and programs on stand-ins for the drivers: threads, bad arguments, NVIDIA's files."""

import shutil
from dataclasses import replace

import pytest

from testbed import abuse, wddm
from testbed.wine import NVML, OMNIVML, SMI, compile_c, own_lines, windows_path

# One GPU in TCC mode. The last function is the only one with more arguments than Windows's registers.
NVIDIAS_NVML = r"""
#include <nvml.h>
#include <string.h>
nvmlReturn_t nvmlInit_v2(void) { return 0; }
nvmlReturn_t nvmlShutdown(void) { return 0; }
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) { *count = 1; return 0; }
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *gpu) {
    *gpu = (nvmlDevice_t)0x1000;
    return 0;
}
nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t gpu, nvmlPciInfo_t *pci) {
    *pci = (nvmlPciInfo_t){.bus = 1, .pciDeviceId = 0x268410de};
    return 0;
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t gpu, char *name, unsigned size) {
    strcpy(name, "Stand-in");
    return 0;
}
nvmlReturn_t nvmlSystemGetDriverVersion(char *text, unsigned size) {
    strcpy(text, "572.16");
    return 0;
}
nvmlReturn_t nvmlDeviceGetDriverModel(nvmlDevice_t gpu, nvmlDriverModel_t *now, nvmlDriverModel_t *next) {
    *now = *next = NVML_DRIVER_WDM;
    return 0;
}
nvmlReturn_t nvmlDeviceSetDriverModel(nvmlDevice_t gpu, nvmlDriverModel_t model, unsigned flags) {
    return NVML_ERROR_NO_PERMISSION;
}
nvmlReturn_t nvmlDeviceGetMemoryErrorCounter(nvmlDevice_t gpu, nvmlMemoryErrorType_t type,
        nvmlEccCounterType_t counter, nvmlMemoryLocation_t location, unsigned long long *count) {
    *count = type * 100 + counter * 10 + location;
    return gpu == (nvmlDevice_t)0x1000 ? 0 : NVML_ERROR_INVALID_ARGUMENT;
}
"""

# A plug-in whose static objects watch the GPU. Both calls are made under the loader's lock.
PLUG_IN = r"""
#include <nvml.h>
#include <stdio.h>
#include <windows.h>
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    nvmlDevice_t gpu;
    unsigned long long energy;
    if (reason == DLL_PROCESS_ATTACH) {
        if (nvmlInit_v2() || nvmlDeviceGetHandleByIndex_v2(0, &gpu)) return FALSE;
        nvmlDeviceGetTotalEnergyConsumption(gpu, &energy);
    }
    if (reason == DLL_PROCESS_DETACH) nvmlShutdown();
    return TRUE;
}
"""
NAMES = """
    count = n.nvmlDeviceGetCount()
    print([n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByIndex(index)) for index in range(count)])
"""
RADEONS = ["AMD Radeon RX 7900 XTX", "AMD Radeon RX 9070 XT"]


@pytest.fixture(scope="session")
def driver_dlls(tmp_path_factory):
    return wddm.build_dlls(tmp_path_factory.mktemp("dlls"))


@pytest.fixture
def show(wine, driver_dlls, tmp_path):
    """Gives the variables with which a program sees two Radeons, and a GeForce if it is asked for."""

    def install(geforce=False, **changes):
        extra = [replace(wddm.rx_7900_xtx(), luid=9, bus=1, vendor=0x10DE)] if geforce else []
        radeons = [replace(wddm.rx_7900_xtx(), **changes), wddm.generations()[-1]]
        scene = wddm.Scene(tmp_path / "scene", radeons + extra)
        return wddm.install(wine, driver_dlls, scene) | {"OMNIVML_GPUS": ""}

    return install


@pytest.fixture
def nvidias(tmp_path):
    (tmp_path / "nvidia").mkdir()
    return compile_c(NVIDIAS_NVML, tmp_path / "nvidia/nvml.dll")


def test_every_export_with_bad_arguments(wine, show, tmp_path):
    abuse.write_calls(tmp_path)
    # The linker takes the name that the DLL was built under.
    library = shutil.copy(NVML, tmp_path / "nvidia_ml.dll")
    flags = ["-O0", f"-I{tmp_path}", '-DHIDE_SECOND_GPU="HIP_VISIBLE_DEVICES=0"', library]
    result = wine.run(compile_c(abuse.SOURCE, tmp_path / "abuse.exe", *flags), env=show())
    assert (result.stdout, own_lines(result.stderr)) == (f"{abuse.CALLS}\r\n", [])


def test_a_thread_samples_the_energy_and_outlives_a_shutdown(nvml, show):
    script = """
        def threads():
            entry, count = (ctypes.c_uint32 * 7)(28), 0
            snapshot = kernel.CreateToolhelp32Snapshot(4, 0)
            more = kernel.Thread32First(snapshot, entry)
            while more:
                count += entry[3] == os.getpid()
                more = kernel.Thread32Next(snapshot, entry)
            return count

        n.nvmlDeviceGetPowerUsage(gpu)
        before, start = threads(), time.perf_counter()
        first = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
        print(threads() > before)
        time.sleep(1)
        used = n.nvmlDeviceGetTotalEnergyConsumption(gpu) - first
        # The card draws 238 W. A reading may be a little old.
        print(238_000 * 0.5 < used < 238_000 * (time.perf_counter() - start + 0.1))
        n.nvmlShutdown()
        print(threads() - before)
    """
    assert nvml(script, **show()) == "True\nTrue\n1\n"


def test_a_host_that_calls_from_dllmain_does_not_hang(nvml, show, tmp_path):
    library = tmp_path / "nvidia_ml.dll"
    shutil.copy(NVML, library)
    plug_in = compile_c(PLUG_IN, tmp_path / "plug_in.dll", library)
    script = f"""
        for is_unloaded in True, False:
            plug_in = ctypes.CDLL({windows_path(plug_in)!r})
            n.nvmlInit()
            print(code(n.nvmlDeviceGetTotalEnergyConsumption, n.nvmlDeviceGetHandleByIndex(0)))
            n.nvmlShutdown()
            if is_unloaded:
                kernel.FreeLibrary(ctypes.c_void_p(plug_in._handle))
    """
    assert nvml(script, init=False, library=library, **show(log_starts_full=True)) == "0\n0\n"


@pytest.mark.parametrize("folder", ["windows/system32", "Program Files/NVIDIA Corporation/NVSMI"])
def test_nvidias_gpus_pass_through(wine, nvml, show, nvidias, folder):
    wine.place(nvidias, wine.drive_c / folder / "nvml.dll")
    script = f"""{NAMES}
    print(n.nvmlSystemGetDriverVersion(), n.nvmlDeviceGetDriverModel(gpu))
    print(n.nvmlDeviceGetMemoryErrorCounter(gpu, 1, 1, 2), code(n.nvmlDeviceSetDriverModel, gpu, 0))
    """
    env = show(geforce=True)
    assert nvml(script, **env) == "['Stand-in']\n572.16 [1, 1]\n112 4\n"
    # The others follow in PCI order.
    assert nvml(NAMES, OMNIVML_DEVICES="all", **env) == f"{['Stand-in', *RADEONS]}\n"


def test_an_nvml_on_path_is_not_taken_for_nvidias(nvml, show, nvidias):
    assert nvml(NAMES, WINEPATH=nvidias.parent, **show(geforce=True)) == f"{RADEONS}\n"


def test_nvidias_left_over_files_are_ignored(wine, nvml, show, nvidias, tmp_path):
    wine.stand_in(nvidias)
    wine.stand_in(compile_c("int main(void) { return 9; }", tmp_path / "nvidia-smi.exe"))
    env = show()
    assert nvml(NAMES, **env) == f"{RADEONS}\n"
    assert RADEONS[1] in wine.run(SMI, "-L", env=env).stdout


def test_nvidia_smi_hands_over_to_nvidias(wine, show, nvidias, tmp_path):
    source = "#include <stdio.h>\nint main(int n, char **words) { puts(words[1]); return 3; }"
    wine.stand_in(compile_c(source, tmp_path / "nvidia-smi.exe"))
    wine.stand_in(nvidias)
    command = [OMNIVML, "run", "--", "nvidia-smi", "two words"]
    result = wine.run(*command, env=show(geforce=True), check=False)
    assert (result.returncode, result.stdout) == (3, "two words\r\n")


def test_the_report_has_windows_modes(wine, show):
    query = "--query-gpu=driver_model.current,persistence_mode"
    result = wine.run(SMI, query, "--format=csv,noheader", "-i", "1", env=show())
    assert result.stdout == "WDDM, [N/A]\r\n"
