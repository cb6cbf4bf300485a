/*
 * Under LD_AUDIT, it makes one of the library's answers wrong for whoever looks a function up.
 * WRONG names the fault. Two are none, but what real sensors do: `lag`, and `busy-cpu`, under which
 * an APU's sensor hardly shows the GPU and, to keep this simple, there is no energy.
 */
#define _GNU_SOURCE
#include <link.h>
#include <nvml.h>
#include <stdio.h>

#include "drivers_client.h"

static int is(const char *fault) { return !strcmp(getenv("WRONG"), fault); }

/* A stuck sensor stays at its first answer. */
#define STICK(fault, value) \
    static __typeof__(value) first; \
    static int has_first; \
    if (!has_first++) first = value; \
    if (is(fault)) value = first

/* Gives what was given about a second ago, at five calls a second. */
#define LAG(value) \
    static __typeof__(value) past[5]; \
    static unsigned calls; \
    __typeof__(value) late = calls < 5 ? value : past[calls % 5]; \
    past[calls++ % 5] = value; \
    if (is("lag")) value = late

#define REAL(name) static __typeof__(name) *real_##name
REAL(nvmlDeviceGetHandleByIndex_v2);
REAL(nvmlDeviceGetMemoryInfo_v2);
REAL(nvmlDeviceGetUtilizationRates);
REAL(nvmlDeviceGetClockInfo);
REAL(nvmlDeviceGetPowerUsage);
REAL(nvmlDeviceGetTotalEnergyConsumption);
REAL(nvmlDeviceGetComputeRunningProcesses_v3);

static nvmlReturn_t handle(unsigned index, nvmlDevice_t *gpu) {
    return real_nvmlDeviceGetHandleByIndex_v2(is("swapped-index") ? index ^ 1 : index, gpu);
}

static nvmlReturn_t memory(nvmlDevice_t gpu, nvmlMemory_v2_t *memory) {
    static unsigned long long most;
    if (is("one-memory-for-all")) real_nvmlDeviceGetHandleByIndex_v2(0, &gpu);
    nvmlReturn_t code = real_nvmlDeviceGetMemoryInfo_v2(gpu, memory);
    if (code) return code;
    STICK("stuck-memory", memory->used);
    if (is("memory-in-kB")) memory->used = memory->used / 1024 * 1000 / 1024 * 1000;
    if (memory->used > most) most = memory->used;
    if (is("memory-never-freed")) memory->used = most;
    return code;
}

static nvmlReturn_t load(nvmlDevice_t gpu, nvmlUtilization_t *rates) {
    nvmlReturn_t code = real_nvmlDeviceGetUtilizationRates(gpu, rates);
    if (code) return code;
    static int has_seen_work;
    has_seen_work |= rates->gpu > 0;
    /* A read of any sensor restarts the driver's timer. */
    char request[PATH_MAX], answer[ANSWER_SIZE];
    snprintf(request, sizeof request, "read %s/sys/class/drm/card0/device/gpu_busy_percent", getenv("OMNIVML_ROOT"));
    if (is("kept-awake") && has_seen_work) ask_drivers(request, answer);
    STICK("stuck-load", rates->gpu);
    LAG(rates->gpu);
    if (is("load-never-falls") && has_seen_work) rates->gpu = 100;
    if (is("load-as-fraction")) rates->gpu /= 100;
    if (is("load-in-hundredths")) rates->gpu *= 100;
    return code;
}

static nvmlReturn_t clock_rate(nvmlDevice_t gpu, nvmlClockType_t kind, unsigned *megahertz) {
    nvmlReturn_t code = real_nvmlDeviceGetClockInfo(gpu, kind, megahertz);
    if (code) return code;
    STICK("stuck-clock", *megahertz);
    LAG(*megahertz);
    if (is("clock-in-kHz")) *megahertz *= 1000;
    if (is("clock-in-GHz")) *megahertz /= 1000;
    return code;
}

static nvmlReturn_t power(nvmlDevice_t gpu, unsigned *milliwatts) {
    nvmlReturn_t code = real_nvmlDeviceGetPowerUsage(gpu, milliwatts);
    if (code) return code;
    STICK("stuck-power", *milliwatts);
    LAG(*milliwatts);
    if (is("busy-cpu")) *milliwatts = 28000 + *milliwatts / 16;
    if (is("power-in-W")) *milliwatts /= 1000;
    if (is("power-in-uW")) *milliwatts *= 1000;
    return code;
}

static nvmlReturn_t energy(nvmlDevice_t gpu, unsigned long long *millijoules) {
    if (is("busy-cpu")) return NVML_ERROR_NOT_SUPPORTED;
    nvmlReturn_t code = real_nvmlDeviceGetTotalEnergyConsumption(gpu, millijoules);
    if (code) return code;
    STICK("stuck-energy", *millijoules);
    if (is("double-energy")) *millijoules *= 2;
    /* Most GPUs' energy is derived from their power, and so shares a wrong unit. */
    if (is("power-in-W")) *millijoules /= 1000;
    if (is("power-in-uW")) *millijoules *= 1000;
    return code;
}

static nvmlReturn_t processes(nvmlDevice_t gpu, unsigned *count, nvmlProcessInfo_t *list) {
    nvmlReturn_t code = real_nvmlDeviceGetComputeRunningProcesses_v3(gpu, count, list);
    if (code) return code;
    if (is("missing-process")) *count = 0;
    for (unsigned at = 0; at < *count; at++) {
        if (is("other-pid")) list[at].pid += 6000000;
        if (is("process-memory-in-KiB")) list[at].usedGpuMemory /= 1024;
    }
    return code;
}

unsigned la_version(unsigned version) { return version; }

unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie) {
    (void)space, (void)cookie;
    return strstr(map->l_name, "libnvidia-ml") ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *to, unsigned *flags, const char *name) {
    (void)index, (void)from, (void)to, (void)flags;
#define WRAP(function, wrapper) \
    if (!strcmp(name, #function)) return real_##function = (void *)symbol->st_value, (uintptr_t)wrapper
    WRAP(nvmlDeviceGetHandleByIndex_v2, handle);
    WRAP(nvmlDeviceGetMemoryInfo_v2, memory);
    WRAP(nvmlDeviceGetUtilizationRates, load);
    WRAP(nvmlDeviceGetClockInfo, clock_rate);
    WRAP(nvmlDeviceGetPowerUsage, power);
    WRAP(nvmlDeviceGetTotalEnergyConsumption, energy);
    WRAP(nvmlDeviceGetComputeRunningProcesses_v3, processes);
    return symbol->st_value;
}
