/* The graphics kernel, for gdi32.c and dxg.c. Each function gives an outcome. */
#include "d3dkmt.h"
#include "scene.h"

enum outcome { DONE, INVALID, UNSUPPORTED, TOO_SMALL, TIMED_OUT, BAD_NAME, POWERED_OFF, NO_SUCH_CALL };
enum { FIRST_HANDLE = 0x40000000 };

static int is_present(int a) { return find(a, "luid") && !number(a, "removed"); }

static int adapter_of(LUID luid) {
    each_adapter(a) {
        uint64_t whole = (uint64_t)luid.HighPart << 32 | luid.LowPart;
        if (is_present(a) && number(a, "luid") == whole) return a;
    }
    return -1;
}

static enum outcome refusal(int a) {
    const char *name = find(a, "refusal");
    return is_word(name, "EINVAL") ? INVALID : is_word(name, "ENOENT") ? BAD_NAME : UNSUPPORTED;
}

static enum outcome enum_adapters(D3DKMT_ENUMADAPTERS2 *list) {
    enter("enumerate");
    uint32_t count = 0;
    each_adapter(a) {
        if (!is_present(a)) continue;
        if (count == list->NumAdapters) return TOO_SMALL;
        uint64_t luid = number(a, "luid");
        list->pAdapters[count++] = (D3DKMT_ADAPTERINFO){
            .hAdapter = FIRST_HANDLE + a,
            .AdapterLuid = {luid, luid >> 32},
            .NumOfSources = number(a, "outputs"),
        };
        note("handle %d", a);
    }
    list->NumAdapters = count;
    return DONE;
}

static enum outcome open_adapter(D3DKMT_OPENADAPTERFROMLUID *open) {
    enter("open");
    int a = adapter_of(open->AdapterLuid);
    if (a < 0) return INVALID;
    open->hAdapter = FIRST_HANDLE + a;
    note("handle %d", a);
    return DONE;
}

static enum outcome close_adapter(const D3DKMT_CLOSEADAPTER *close) {
    enter("close %d", close->hAdapter - FIRST_HANDLE);
    return DONE;
}

static void describe_node(int a, D3DKMT_NODEMETADATA *out) {
    int node = out->NodeOrdinalAndAdapterIndex;
    uint16_t name[32];
    int length = widen(name, find(a, "nodes.%d.name", node));
    memcpy(out->NodeData.FriendlyName, name, 2 * length);
    const char *type = find(a, "nodes.%d.type", node);
    out->NodeData.EngineType = is_word(type, "3D")       ? DXGK_ENGINE_TYPE_3D
                               : is_word(type, "decode") ? DXGK_ENGINE_TYPE_VIDEO_DECODE
                               : is_word(type, "encode") ? DXGK_ENGINE_TYPE_VIDEO_ENCODE
                               : is_word(type, "copy")   ? DXGK_ENGINE_TYPE_COPY
                                                         : DXGK_ENGINE_TYPE_OTHER;
}

/* Opens the block that answers one type, whose structure must have the right size. */
#define ANSWER(type, structure)                                                \
    if (query->Type == type && query->PrivateDriverDataSize != sizeof(structure)) return INVALID; \
    for (structure *out = query->pPrivateDriverData; query->Type == type && outcome != DONE; outcome = DONE)

static enum outcome query_info(const D3DKMT_QUERYADAPTERINFO *query) {
    int a = query->hAdapter - FIRST_HANDLE;
    enter("info %d %d", a, query->Type);
    if (!is_present(a)) return INVALID;
    if (number(a, "resetting")) return TIMED_OUT;
    if (find(a, "refused.%d", query->Type)) return refusal(a);
    if (find(a, "unwritten.%d", query->Type)) return DONE;

    enum outcome outcome = UNSUPPORTED;
    ANSWER(KMTQAITYPE_GETSEGMENTSIZE, D3DKMT_SEGMENTSIZEINFO) {
        out->DedicatedVideoMemorySize = number(a, "dedicated");
        out->SharedSystemMemorySize = number(a, "shared");
    }
    ANSWER(KMTQAITYPE_ADAPTERADDRESS, D3DKMT_ADAPTERADDRESS) {
        out->BusNumber = number(a, "bus");
        out->DeviceNumber = number(a, "slot");
        out->FunctionNumber = number(a, "function");
    }
    ANSWER(KMTQAITYPE_ADAPTERREGISTRYINFO, D3DKMT_ADAPTERREGISTRYINFO) {
        widen((uint16_t *)out->AdapterString, find(a, "name"));
    }
    ANSWER(KMTQAITYPE_ADAPTERTYPE, D3DKMT_ADAPTERTYPE) {
        out->RenderSupported = !find(a, "flags.display-only");
        out->DisplaySupported = 1;
        out->SoftwareDevice = !!find(a, "flags.software");
        out->HybridDiscrete = !!find(a, "flags.hybrid-discrete");
        out->HybridIntegrated = !!find(a, "flags.hybrid-integrated");
        out->IndirectDisplayDevice = !!find(a, "flags.indirect");
    }
    ANSWER(KMTQAITYPE_NODEMETADATA, D3DKMT_NODEMETADATA) {
        if (!find(a, "nodes.%d.type", out->NodeOrdinalAndAdapterIndex)) return INVALID;
        describe_node(a, out);
    }
    ANSWER(KMTQAITYPE_PHYSICALADAPTERDEVICEIDS, D3DKMT_QUERY_DEVICE_IDS) {
        if (out->PhysicalAdapterIndex) return INVALID;
        out->DeviceIds.VendorID = number(a, "vendor");
        out->DeviceIds.DeviceID = number(a, "device");
        out->DeviceIds.SubVendorID = number(a, "subsystem") & 0xffff;
        out->DeviceIds.SubSystemID = number(a, "subsystem") >> 16;
        out->DeviceIds.RevisionID = 0xc8;
    }
    ANSWER(KMTQAITYPE_NODEPERFDATA, D3DKMT_NODE_PERFDATA) {
        if (out->PhysicalAdapterIndex) return INVALID;
        if (!touch(a)) return POWERED_OFF;
        out->Frequency = number(a, "nodes.%d.megahertz", out->NodeOrdinal) * 1000000;
        out->MaxFrequency = number(a, "nodes.%d.max_megahertz", out->NodeOrdinal) * 1000000;
    }
    ANSWER(KMTQAITYPE_ADAPTERPERFDATA, D3DKMT_ADAPTER_PERFDATA) {
        if (out->PhysicalAdapterIndex) return INVALID;
        if (!touch(a)) return POWERED_OFF;
        out->MemoryFrequency = number(a, "memory_megahertz") * 1000000;
        out->MaxMemoryFrequency = number(a, "max_memory_megahertz") * 1000000;
        out->FanRPM = number(a, "fan_rpm");
        out->Power = 123;
        out->Temperature = number(a, "decidegrees");
    }
    ANSWER(KMTQAITYPE_ADAPTERPERFDATA_CAPS, D3DKMT_ADAPTER_PERFDATACAPS) {
        out->MaxFanRPM = number(a, "max_fan_rpm");
        out->TemperatureMax = number(a, "damage_decidegrees");
        out->TemperatureWarning = number(a, "throttle_decidegrees");
    }
    ANSWER(KMTQUITYPE_GPUVERSION, D3DKMT_GPUVERSION) {
        widen((uint16_t *)out->BiosVersion, find(a, "bios"));
    }
    return outcome;
}

/* An unknown adapter succeeds and writes nothing, as in WSL2. A process is named by its thread. */
static enum outcome query_statistics(D3DKMT_QUERYSTATISTICS *query) {
    enter("statistics %d", query->Type);
    int a = adapter_of(query->AdapterLuid), process = -1;
    if (a < 0 || find(a, "unwritten_statistics.%d", query->Type)) return DONE;
    if (find(a, "refused_statistics.%d", query->Type)) return refusal(a);
    each_process(p, a) {
        if (number(a, "processes.%d.thread", p) == (uintptr_t)query->hProcess) process = p;
    }
    if (query->hProcess && process < 0) return INVALID;

    __typeof__(query->QueryResult) *out = memset(&query->QueryResult, 0, sizeof *out);
    switch ((int)query->Type) {
    case D3DKMT_QUERYSTATISTICS_ADAPTER:
        while (find(a, "segments.%d.limit", out->AdapterInformation.NbSegments))
            out->AdapterInformation.NbSegments++;
        while (find(a, "nodes.%d.type", out->AdapterInformation.NodeCount))
            out->AdapterInformation.NodeCount++;
        return DONE;
    case D3DKMT_QUERYSTATISTICS_SEGMENT: {
        int segment = query->QuerySegment.SegmentId;
        if (!find(a, "segments.%d.limit", segment)) return INVALID;
        out->SegmentInformation.CommitLimit = number(a, "segments.%d.limit", segment);
        out->SegmentInformation.BytesResident = number(a, "segments.%d.resident", segment);
        out->SegmentInformation.BytesCommitted = out->SegmentInformation.BytesResident + (77 << 20);
        const char *kind = find(a, "segments.%d.kind", segment);
        out->SegmentInformation.Aperture = !is_word(kind, "local");
        out->SegmentInformation.SegmentProperties.SystemMemory = is_word(kind, "system") && !number(a, "windows_10");
        return DONE;
    }
    case D3DKMT_QUERYSTATISTICS_NODE:
        if (!find(a, "nodes.%d.type", query->QueryNode.NodeId)) return INVALID;
        out->NodeInformation.GlobalInformation.RunningTime.QuadPart =
            running_time(number(a, "nodes.%d.busy", query->QueryNode.NodeId));
        return DONE;
    case D3DKMT_QUERYSTATISTICS_PROCESS_NODE:
        out->ProcessNodeInformation.RunningTime.QuadPart =
            running_time(number(a, "processes.%d.busy.%d", process, query->QueryProcessNode.NodeId));
        return DONE;
    case D3DKMT_QUERYSTATISTICS_PROCESS_SEGMENT_GROUP: {
        int is_local = query->QueryProcessSegmentGroup == D3DKMT_MEMORY_SEGMENT_GROUP_LOCAL;
        out->ProcessSegmentGroupInformation.Budget = number(a, "dedicated");
        out->ProcessSegmentGroupInformation.Usage =
            number(a, is_local ? "processes.%d.dedicated" : "processes.%d.shared", process);
        return DONE;
    }
    case SEGMENT_GROUP_USAGE: {
        struct segment_group group;
        memcpy(&group, &query->QuerySegment, sizeof group);
        if (number(a, "windows_10") || group.PhysicalAdapterIndex || group.SegmentGroup > 1) return INVALID;
        uint64_t used = 0;
        const char *kind;
        for (int segment = 0; (kind = find(a, "segments.%d.kind", segment)); segment++) {
            int is_local = group.SegmentGroup == D3DKMT_MEMORY_SEGMENT_GROUP_LOCAL;
            if (is_local ? is_word(kind, "local") : is_word(kind, "system"))
                used += number(a, "segments.%d.resident", segment);
        }
        memcpy(out, &used, sizeof used);
        return DONE;
    }
    default:
        return UNSUPPORTED;
    }
}
