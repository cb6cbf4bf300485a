/* Stands in for Level Zero's Sysman. A handle is an adapter's number and one of its parts.
 *
 * Sysman is started by zesInit, or in the older way by zeInit with ZES_ENABLE_SYSMAN, after which the
 * core's device handles serve. As in Intel's compute-runtime, a process can have only one of the two. */
#include <windows.h>
#include <zes_api.h>

#include "scene.h"

enum { PARTS = 8, CARD_POWER = 1, CHIP_POWER, CORE_DEVICE = 7 };
#define HANDLE_OF(a, part) ((void *)(uintptr_t)(((a) + 1) * PARTS + (part)))
#define ADAPTER(handle) ((int)((uintptr_t)(handle) / PARTS) - 1)
#define PART(handle) ((int)((uintptr_t)(handle) % PARTS))

static enum { NOT_STARTED, BY_CORE, BY_ITSELF } sysman;
static char core_driver, sysman_driver;
static int is_core_started;

/* The real driver would crash on a handle of the other kind. */
#define CHECK(device) \
    if (sysman != (PART(device) == CORE_DEVICE ? BY_CORE : BY_ITSELF)) return ZE_RESULT_ERROR_UNINITIALIZED

/* With a count of 0 the caller asks for the count. */
static ze_result_t give(void **all, uint32_t length, uint32_t *count, void *out) {
    if (*count && out) memcpy(out, all, (*count < length ? *count : length) * sizeof *all);
    if (!*count || *count > length) *count = length;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t give_devices(int part, uint32_t *count, void *out) {
    void *all[16];
    uint32_t length = 0;
    each_adapter(a) if (number(a, "vendor") == 0x8086) all[length++] = HANDLE_OF(a, part);
    return give(all, length, count, out);
}

ze_result_t zeInit(ze_init_flags_t flags) {
    enter("core init");
    char value[2] = "";
    GetEnvironmentVariableA("ZES_ENABLE_SYSMAN", value, sizeof value);
    if (!is_core_started && value[0] == '1' && sysman == NOT_STARTED) sysman = BY_CORE;
    is_core_started = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *out) {
    return is_core_started ? give((void *[]){&core_driver}, 1, count, out) : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t zeDeviceGet(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *out) {
    enter("core devices");
    if ((void *)driver != &core_driver) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
    return give_devices(CORE_DEVICE, count, out);
}

ze_result_t zesInit(uint32_t flags) {
    enter("sysman init");
    if (flags) return ZE_RESULT_ERROR_UNINITIALIZED;
    each_adapter(a) {
        if (number(a, "vendor") != 0x8086) continue;
        if (number(a, "library_busy")) return ZE_RESULT_ERROR_UNINITIALIZED;
        /* Chips up to Arc A keep the older Sysman. On later ones the program loses it. */
        if (sysman == BY_CORE && !number(a, "sysman.takes_over")) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
        touch(a);
    }
    sysman = BY_ITSELF;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDriverGet(uint32_t *count, zes_driver_handle_t *out) {
    return sysman == BY_ITSELF ? give((void *[]){&sysman_driver}, 1, count, out) : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t zesDeviceGet(zes_driver_handle_t driver, uint32_t *count, zes_device_handle_t *out) {
    enter("sysman devices");
    if ((void *)driver != &sysman_driver) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
    return give_devices(0, count, out);
}

ze_result_t zesDevicePciGetProperties(zes_device_handle_t device, zes_pci_properties_t *out) {
    CHECK(device);
    if (out->stype != ZES_STRUCTURE_TYPE_PCI_PROPERTIES || out->pNext) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    int a = ADAPTER(device);
    out->address = (zes_pci_address_t){0, number(a, "bus"), number(a, "slot"), number(a, "function")};
    out->haveReplayCounters = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceGetCardPowerDomain(zes_device_handle_t device, zes_pwr_handle_t *out) {
    CHECK(device);
    if (!find(ADAPTER(device), "sysman.card_watts")) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    *out = HANDLE_OF(ADAPTER(device), CARD_POWER);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumPowerDomains(zes_device_handle_t device, uint32_t *count, zes_pwr_handle_t *out) {
    CHECK(device);
    int a = ADAPTER(device);
    return give((void *[]){HANDLE_OF(a, CHIP_POWER)}, !!find(a, "sysman.chip_watts"), count, out);
}

ze_result_t zesPowerGetEnergyCounter(zes_pwr_handle_t power, zes_power_energy_counter_t *out) {
    enter("sysman energy");
    int a = ADAPTER(power);
    if (!touch(a)) return ZE_RESULT_ERROR_NOT_AVAILABLE;
    uint64_t watts = number(a, PART(power) == CARD_POWER ? "sysman.card_watts" : "sysman.chip_watts");
    out->timestamp = microseconds();
    out->energy = watts * out->timestamp;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesPowerGetLimits(zes_pwr_handle_t power, zes_power_sustained_limit_t *sustained,
                              zes_power_burst_limit_t *burst, zes_power_peak_limit_t *peak) {
    enter("sysman limits");
    if (burst || peak) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    if (!touch(ADAPTER(power))) return ZE_RESULT_ERROR_NOT_AVAILABLE;
    sustained->power = number(ADAPTER(power), "sysman.limit_watts") * 1000;
    sustained->enabled = sustained->power > 0;
    return ZE_RESULT_SUCCESS;
}

static const char *const sensors[] = {
    [ZES_TEMP_SENSORS_GLOBAL] = "sysman.global_degrees",
    [ZES_TEMP_SENSORS_GPU] = "sysman.gpu_degrees",
    [ZES_TEMP_SENSORS_MEMORY] = "sysman.memory_degrees",
};

ze_result_t zesDeviceEnumTemperatureSensors(zes_device_handle_t device, uint32_t *count, zes_temp_handle_t *out) {
    CHECK(device);
    void *all[3];
    uint32_t length = 0;
    for (int type = 0; type < 3; type++) {
        if (find(ADAPTER(device), sensors[type])) all[length++] = HANDLE_OF(ADAPTER(device), type);
    }
    return give(all, length, count, out);
}

ze_result_t zesTemperatureGetProperties(zes_temp_handle_t sensor, zes_temp_properties_t *out) {
    if (out->stype != ZES_STRUCTURE_TYPE_TEMP_PROPERTIES || out->pNext) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    out->type = PART(sensor);
    out->isThreshold2Supported = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesTemperatureGetState(zes_temp_handle_t sensor, double *degrees) {
    enter("sysman temperature");
    if (!touch(ADAPTER(sensor))) return ZE_RESULT_ERROR_NOT_AVAILABLE;
    *degrees = number(ADAPTER(sensor), sensors[PART(sensor)]);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumMemoryModules(zes_device_handle_t device, uint32_t *count, zes_mem_handle_t *out) {
    CHECK(device);
    return give((void *[]){device}, !!find(ADAPTER(device), "sysman.memory_busy"), count, out);
}

/* The bus carries 512 GB/s, and three quarters of the traffic is reads. */
ze_result_t zesMemoryGetBandwidth(zes_mem_handle_t memory, zes_mem_bandwidth_t *out) {
    enter("sysman bandwidth");
    if (!touch(ADAPTER(memory))) return ZE_RESULT_ERROR_NOT_AVAILABLE;
    out->maxBandwidth = 512000000000;
    out->timestamp = microseconds();
    out->writeCounter = out->timestamp * 1280 * number(ADAPTER(memory), "sysman.memory_busy");
    out->readCounter = 3 * out->writeCounter;
    return ZE_RESULT_SUCCESS;
}
