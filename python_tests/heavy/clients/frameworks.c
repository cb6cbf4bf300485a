/* The calls that PyTorch and NCCL make, in their order and through dlopen, as they do.
 * Any result that would stop the framework stops this program. It is built with NVIDIA's header.
 *
 *   frameworks pytorch|nccl BUS_ID...      the bus ids are CUDA's, in its order */

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <dlfcn.h>
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))
#define CALL(name, ...) ((__typeof__(&name))symbol(#name))(__VA_ARGS__)
#define MUST(name, ...) (CALL(name, __VA_ARGS__) == NVML_SUCCESS ? (void)0 : fail(#name))

enum { NCCL_MAX_GPUS = 32, NCCL_LINKS_ON_AMPERE = 12 };

static void *library;

static void fail(const char *what) {
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
}

static void *symbol(const char *name) {
    void *address = dlsym(library, name);
    if (!address) fail(name);
    return address;
}

static unsigned device_count(void) {
    unsigned count;
    MUST(nvmlInit);
    MUST(nvmlDeviceGetCount_v2, &count);
    return count;
}

/* The list in the out-of-memory message. It starts empty here, so that it has to grow. */
static void print_processes(nvmlDevice_t gpu) {
    nvmlProcessInfo_v1_t *list = NULL;
    unsigned size = 0;
    nvmlReturn_t result;
    while ((result = CALL(nvmlDeviceGetComputeRunningProcesses, gpu, &size, list)) ==
           NVML_ERROR_INSUFFICIENT_SIZE) {
        CHECK(size > 0 && (list = realloc(list, size * sizeof *list)));
    }
    CHECK(result == NVML_SUCCESS);
    for (unsigned i = 0; i < size; i++) printf(" %u=%llu", list[i].pid, list[i].usedGpuMemory);
    free(list);
}

static void check_no_fabric(nvmlDevice_t gpu) {
    nvmlGpuFabricInfoV_t fabric;
    memset(&fabric, 0xff, sizeof fabric);
    fabric.version = nvmlGpuFabricInfo_v2;
    MUST(nvmlDeviceGetGpuFabricInfoV, gpu, &fabric);
    CHECK(fabric.state == NVML_GPU_FABRIC_STATE_NOT_SUPPORTED);
}

static void pytorch(unsigned count, char **bus_ids) {
    /* It counts through NVML so that it can still fork, and never shuts down. */
    CHECK(device_count() == count);
    pid_t child = fork();
    if (child == 0) _exit(device_count() != count);
    int status, cuda;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);

    symbol("nvmlDeviceGetNvLinkRemoteDeviceType");
    symbol("nvmlDeviceGetNvLinkRemotePciInfo_v2");
    MUST(nvmlInit_v2);
    MUST(nvmlSystemGetCudaDriverVersion_v2, &cuda);
    printf("cuda %d\n", cuda);

    for (unsigned i = 0; i < count; i++) {
        nvmlDevice_t gpu;
        char uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE] = {0};
        MUST(nvmlDeviceGetHandleByIndex_v2, i, &gpu);
        MUST(nvmlDeviceGetUUID, gpu, uuid, sizeof uuid);
        /* It decodes the whole buffer. */
        for (size_t at = 0; at < sizeof uuid; at++) CHECK((uuid[at] != 0) == (at < 40));

        /* CUDA's properties have no PCI function, so it always asks for function 0. */
        unsigned domain, bus, device;
        char bus_id[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
        CHECK(sscanf(bus_ids[i], "%x:%x:%x", &domain, &bus, &device) == 3);
        snprintf(bus_id, sizeof bus_id, NVML_DEVICE_PCI_BUS_ID_FMT, domain, bus, device);
        MUST(nvmlDeviceGetHandleByPciBusId_v2, bus_id, &gpu);
        check_no_fabric(gpu);
        printf("gpu %u processes", i);
        print_processes(gpu);
        putchar('\n');
    }
}

/* The links to other GPUs. NCCL passes over a link on which any call fails. */
static void print_links(nvmlDevice_t gpu) {
    for (unsigned link = 0; link < NCCL_LINKS_ON_AMPERE; link++) {
        unsigned p2p = 0;
        nvmlEnableState_t active = NVML_FEATURE_DISABLED;
        nvmlPciInfo_t remote;
        CALL(nvmlDeviceGetNvLinkCapability, gpu, link, NVML_NVLINK_CAP_P2P_SUPPORTED, &p2p);
        CALL(nvmlDeviceGetNvLinkState, gpu, link, &active);
        if (p2p && active &&
            CALL(nvmlDeviceGetNvLinkRemotePciInfo_v2, gpu, link, &remote) == NVML_SUCCESS) {
            printf(" %s", remote.busId);
        }
    }
}

static void nccl(unsigned count, char **bus_ids) {
    nvmlDevice_t gpus[NCCL_MAX_GPUS];
    unsigned listed;
    MUST(nvmlInit_v2);
    MUST(nvmlDeviceGetCount_v2, &listed);
    CHECK(listed == count && count <= NCCL_MAX_GPUS);
    for (unsigned i = 0; i < count; i++) MUST(nvmlDeviceGetHandleByIndex, i, &gpus[i]);

    for (unsigned i = 0; i < count; i++) {
        int major, minor;
        MUST(nvmlDeviceGetCudaComputeCapability, gpus[i], &major, &minor);
        printf("gpu %u sm_%d%d peers ", i, major, minor);
        for (unsigned j = 0; j < count; j++) {
            nvmlGpuP2PStatus_t reads, writes;
            MUST(nvmlDeviceGetP2PStatus, gpus[i], gpus[j], NVML_P2P_CAPS_INDEX_READ, &reads);
            MUST(nvmlDeviceGetP2PStatus, gpus[i], gpus[j], NVML_P2P_CAPS_INDEX_WRITE, &writes);
            putchar(reads == NVML_P2P_STATUS_OK && writes == NVML_P2P_STATUS_OK ? 'y' : 'n');
        }

        nvmlDevice_t by_bus_id;
        MUST(nvmlDeviceGetHandleByPciBusId, bus_ids[i], &by_bus_id);
        CHECK(by_bus_id == gpus[i]);
        check_no_fabric(gpus[i]);
        printf(" links");
        print_links(gpus[i]);
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    CHECK(argc > 2 && (library = dlopen("libnvidia-ml.so.1", RTLD_LAZY)));
    (strcmp(argv[1], "pytorch") == 0 ? pytorch : nccl)(argc - 2, argv + 2);
    return 0;
}
