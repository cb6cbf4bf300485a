/* Stands in for the D3DKMT calls of gdi32.dll. */
#include <windows.h>

#include "kernel.h"

static const uint32_t statuses[] = {
    [INVALID] = 0xc000000d, [UNSUPPORTED] = 0xc00000bb, [TOO_SMALL] = 0xc0000023, [TIMED_OUT] = 0x102,
    [BAD_NAME] = 0xc0000033, [POWERED_OFF] = 0x8000000f,
};

#define EXPORT(name, structure, function) \
    int32_t WINAPI name(structure *argument) { return statuses[function((void *)argument)]; }

EXPORT(D3DKMTEnumAdapters2, const D3DKMT_ENUMADAPTERS2, enum_adapters)
EXPORT(D3DKMTOpenAdapterFromLuid, const D3DKMT_OPENADAPTERFROMLUID, open_adapter)
EXPORT(D3DKMTCloseAdapter, const D3DKMT_CLOSEADAPTER, close_adapter)
EXPORT(D3DKMTQueryAdapterInfo, const D3DKMT_QUERYADAPTERINFO, query_info)
EXPORT(D3DKMTQueryStatistics, const D3DKMT_QUERYSTATISTICS, query_statistics)
