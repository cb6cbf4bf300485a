/* The parts of Microsoft's d3dkmthk.h that the stand-ins use. No package registry has that header.
 * With VENDOR_HEADERS, the stand-ins are compiled from it instead. */
#ifdef VENDOR_HEADERS
#include VENDOR_HEADERS
#else
#include <stdint.h>

#ifndef _WIN32
typedef struct { uint32_t LowPart; int32_t HighPart; } LUID;
#endif
typedef struct { uint32_t hAdapter; LUID AdapterLuid; uint32_t NumOfSources, unused; } D3DKMT_ADAPTERINFO;
typedef struct { uint32_t NumAdapters; D3DKMT_ADAPTERINFO *pAdapters; } D3DKMT_ENUMADAPTERS2;
typedef struct { LUID AdapterLuid; uint32_t hAdapter; } D3DKMT_OPENADAPTERFROMLUID;
typedef struct { uint32_t hAdapter; } D3DKMT_CLOSEADAPTER;
typedef struct {
    union { uint32_t hAdapter; void *pAdapter; };
    uint32_t Flags, hDevice;
    uint64_t unused[6];
} D3DKMT_CREATEDEVICE;
typedef struct { uint32_t hDevice; } D3DKMT_DESTROYDEVICE;

enum {
    KMTQAITYPE_GETSEGMENTSIZE = 3,
    KMTQAITYPE_ADAPTERADDRESS = 6,
    KMTQAITYPE_ADAPTERREGISTRYINFO = 8,
    KMTQAITYPE_ADAPTERTYPE = 15,
    KMTQAITYPE_NODEMETADATA = 25,
    KMTQAITYPE_PHYSICALADAPTERDEVICEIDS = 31,
    KMTQAITYPE_NODEPERFDATA = 61,
    KMTQAITYPE_ADAPTERPERFDATA = 62,
    KMTQAITYPE_ADAPTERPERFDATA_CAPS = 63,
    KMTQUITYPE_GPUVERSION = 64,
};
typedef struct {
    uint32_t hAdapter, Type;
    void *pPrivateDriverData;
    uint32_t PrivateDriverDataSize;
} D3DKMT_QUERYADAPTERINFO;
typedef struct {
    uint64_t DedicatedVideoMemorySize, DedicatedSystemMemorySize, SharedSystemMemorySize;
} D3DKMT_SEGMENTSIZEINFO;
typedef struct { uint32_t BusNumber, DeviceNumber, FunctionNumber; } D3DKMT_ADAPTERADDRESS;
typedef struct { uint16_t AdapterString[260], unused[3][260]; } D3DKMT_ADAPTERREGISTRYINFO;
typedef struct {
    uint32_t RenderSupported : 1, DisplaySupported : 1, SoftwareDevice : 1, PostDevice : 1;
    uint32_t HybridDiscrete : 1, HybridIntegrated : 1, IndirectDisplayDevice : 1, unused : 25;
} D3DKMT_ADAPTERTYPE;
enum {
    DXGK_ENGINE_TYPE_OTHER,
    DXGK_ENGINE_TYPE_3D,
    DXGK_ENGINE_TYPE_VIDEO_DECODE,
    DXGK_ENGINE_TYPE_VIDEO_ENCODE,
    DXGK_ENGINE_TYPE_COPY = 6,
};
#pragma pack(push, 1)
typedef struct {
    uint32_t NodeOrdinalAndAdapterIndex;
    struct { uint32_t EngineType; uint16_t FriendlyName[32]; uint8_t unused[6]; } NodeData;
} D3DKMT_NODEMETADATA;
#pragma pack(pop)
typedef struct {
    uint32_t PhysicalAdapterIndex;
    struct { uint32_t VendorID, DeviceID, SubVendorID, SubSystemID, RevisionID, BusType; } DeviceIds;
} D3DKMT_QUERY_DEVICE_IDS;
typedef struct {
    uint32_t NodeOrdinal, PhysicalAdapterIndex;
    uint64_t Frequency, MaxFrequency, MaxFrequencyOC, unused[3];
} D3DKMT_NODE_PERFDATA;
typedef struct {
    uint32_t PhysicalAdapterIndex;
    uint64_t MemoryFrequency, MaxMemoryFrequency, MaxMemoryFrequencyOC, MemoryBandwidth, PCIEBandwidth;
    uint32_t FanRPM, Power, Temperature;
    uint8_t PowerStateOverride;
} D3DKMT_ADAPTER_PERFDATA;
typedef struct {
    uint32_t PhysicalAdapterIndex;
    uint64_t MaxMemoryBandwidth, MaxPCIEBandwidth;
    uint32_t MaxFanRPM, TemperatureMax, TemperatureWarning;
} D3DKMT_ADAPTER_PERFDATACAPS;
typedef struct { uint32_t PhysicalAdapterIndex; uint16_t BiosVersion[32], unused[32]; } D3DKMT_GPUVERSION;

enum {
    D3DKMT_QUERYSTATISTICS_ADAPTER = 0,
    D3DKMT_QUERYSTATISTICS_SEGMENT = 3,
    D3DKMT_QUERYSTATISTICS_NODE = 5,
    D3DKMT_QUERYSTATISTICS_PROCESS_NODE = 6,
    D3DKMT_QUERYSTATISTICS_PROCESS_SEGMENT_GROUP = 9,
};
enum { D3DKMT_MEMORY_SEGMENT_GROUP_LOCAL };
typedef struct { struct { int64_t QuadPart; } RunningTime; } D3DKMT_QUERYSTATISTICS_PROCESS_NODE_INFORMATION;
typedef struct {
    uint32_t Type;
    LUID AdapterLuid;
    void *hProcess;
    union {
        struct { uint32_t NbSegments, NodeCount; } AdapterInformation;
        struct {
            uint64_t CommitLimit, BytesCommitted, BytesResident, Memory[2];
            uint32_t Aperture;
            uint64_t TotalBytesEvictedByPriority[5], SystemMemoryEndAddress, PowerFlags;
            struct { uint64_t SystemMemory : 1, unused : 63; } SegmentProperties;
        } SegmentInformation;
        struct { D3DKMT_QUERYSTATISTICS_PROCESS_NODE_INFORMATION GlobalInformation; } NodeInformation;
        D3DKMT_QUERYSTATISTICS_PROCESS_NODE_INFORMATION ProcessNodeInformation;
        struct { uint64_t Budget, Requested, Usage; } ProcessSegmentGroupInformation;
        uint8_t unused[0x308];
    } QueryResult;
    union {
        struct { uint32_t SegmentId; } QuerySegment;
        struct { uint32_t NodeId; } QueryNode, QueryProcessNode;
        uint32_t QueryProcessSegmentGroup;
    };
} D3DKMT_QUERYSTATISTICS;
#endif

/* Windows 11 added this query, which the headers in Microsoft's libdxg lack. Its result starts with the bytes in use. */
enum { SEGMENT_GROUP_USAGE = 17 };
struct segment_group { uint16_t PhysicalAdapterIndex, SegmentGroup; };
