/* Stands in for the D3DKMT calls of gdi32.dll, and for the size of the system's memory. */
#include <windows.h>

#include "kernel.h"

static const uint32_t statuses[] = {
    [INVALID] = 0xc000000d, [UNSUPPORTED] = 0xc00000bb, [TOO_SMALL] = 0xc0000023, [TIMED_OUT] = 0x102,
    [BAD_NAME] = 0xc0000033, [POWERED_OFF] = 0x8000000f,
};

static enum outcome create_device(D3DKMT_CREATEDEVICE *device) {
    int a = device->hAdapter - FIRST_HANDLE;
    enter("create device %d", a);
    if (!is_present(a)) return INVALID;
    wake(a);
    note("made device %d", a);
    device->hDevice = 2u * FIRST_HANDLE + a;
    return DONE;
}

static enum outcome destroy_device(const D3DKMT_DESTROYDEVICE *device) {
    enter("ended device %d", (int)(device->hDevice - 2u * FIRST_HANDLE));
    return DONE;
}

#define EXPORT(name, structure, function) \
    int32_t WINAPI name(structure *argument) { return statuses[function((void *)argument)]; }

EXPORT(D3DKMTEnumAdapters2, const D3DKMT_ENUMADAPTERS2, enum_adapters)
EXPORT(D3DKMTOpenAdapterFromLuid, const D3DKMT_OPENADAPTERFROMLUID, open_adapter)
EXPORT(D3DKMTCloseAdapter, const D3DKMT_CLOSEADAPTER, close_adapter)
EXPORT(D3DKMTQueryAdapterInfo, const D3DKMT_QUERYADAPTERINFO, query_info)
EXPORT(D3DKMTQueryStatistics, const D3DKMT_QUERYSTATISTICS, query_statistics)
EXPORT(D3DKMTCreateDevice, D3DKMT_CREATEDEVICE, create_device)
EXPORT(D3DKMTDestroyDevice, const D3DKMT_DESTROYDEVICE, destroy_device)

static BOOL WINAPI memory_status(MEMORYSTATUSEX *status) {
    if (status->dwLength != sizeof *status) return FALSE;
    read_scene();
    *status = (MEMORYSTATUSEX){.dwLength = sizeof *status};
    status->ullTotalPageFile = status->ullTotalVirtual = status->ullTotalPhys = 128ull << 30;
    status->ullAvailPageFile = status->ullAvailVirtual = status->ullAvailPhys = number(-1, "available");
    return TRUE;
}

/* Wine gives the memory of the machine that runs the tests. Its kernel32.dll cannot be replaced, so
 * the function is made to start with a jump. */
__attribute__((constructor)) static void stand_in_for_memory_status(void) {
    void *function = GetProcAddress(GetModuleHandleA("kernelbase.dll"), "GlobalMemoryStatusEx");
    struct __attribute__((packed)) { uint16_t load_rax; void *target; uint16_t jump_to_rax; } jump = {
        0xb848, memory_status, 0xe0ff,
    };
    HMODULE self;
    DWORD protection, for_good = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    GetModuleHandleExA(for_good, (const char *)statuses, &self);
    VirtualProtect(function, sizeof jump, PAGE_EXECUTE_READWRITE, &protection);
    memcpy(function, &jump, sizeof jump);
}
