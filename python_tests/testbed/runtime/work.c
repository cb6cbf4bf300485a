/*
 * The part of a CUDA driver library, or with -DHIP of a HIP, that holds memory and keeps a GPU busy.
 * It is linked with devices.c and a driver. No byte is really filled or copied.
 *
 * As in CUDA and in HIP's hip_memory.cpp, a fill or a copy is only queued. As in ZLUDA, a function
 * that FAKE_LACKS names is exported, and gives NOT_SUPPORTED. FAKE_FAULT can be `crash-at-work` or
 * `hang-at-work`, which come when the GPU has been busy for a second.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

#ifdef HIP
#define cuDeviceGetCount hipGetDeviceCount
#define cuDeviceTotalMem_v2 hipDeviceTotalMem
#define cuMemGetInfo_v2 hipMemGetInfo
#define cuMemAlloc_v2 hipMalloc
#define cuMemsetD32_v2 hipMemsetD32
#define cuMemcpyDtoD_v2 hipMemcpyDtoD
#define cuCtxSynchronize hipDeviceSynchronize
#endif

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_DEVICE = 101, INVALID_CONTEXT = 201, NOT_SUPPORTED = 801 };
enum { MIB = 1 << 20, BYTES_PER_MICROSECOND = 50000, MOST_BUFFERS = 16 };

int cuDeviceGetCount(int *count);
int cuDeviceTotalMem_v2(size_t *total, int device);
int has_fault(const char *name);

static struct { uint64_t start, size; } buffers[MOST_BUFFERS];
static int buffer_count, current = -1, has_queue;
/* In microseconds: the work that is not yet done, and all that is. */
static _Atomic uint64_t queued, done;

#define ENTER \
    if (getenv("FAKE_LACKS") && strstr(getenv("FAKE_LACKS"), __func__)) return NOT_SUPPORTED; \
    if (current < 0) return INVALID_CONTEXT

/* ROCr opens every GPU that it sees, and holds 2 MiB on each. */
static int choose(int device) {
    int count = 0;
    cuDeviceGetCount(&count);
    if (device < 0 || device >= count) return INVALID_DEVICE;
    for (int each = 0; current < 0 && each < count; each++) {
        driver_open(each);
        driver_allocate(each, 2 * MIB);
    }
    current = device;
    return 0;
}

#ifdef HIP
int hipSetDevice(int device) { return choose(device); }
#else
int cuDevicePrimaryCtxRetain(intptr_t *context, int device) { return *context = 1000 + device, 0; }
int cuCtxSetCurrent(intptr_t context) { return choose(context - 1000) ? INVALID_CONTEXT : 0; }
#endif

int cuMemGetInfo_v2(size_t *available, size_t *total) {
    ENTER;
    cuDeviceTotalMem_v2(total, current);
    *available = driver_available(current, *total);
    return 0;
}

int cuMemAlloc_v2(uint64_t *address, size_t size) {
    ENTER;
    if (!size) return INVALID_VALUE;
    if (buffer_count == MOST_BUFFERS || driver_allocate(current, size)) return OUT_OF_MEMORY;
    *address = buffers[buffer_count].start = (uint64_t)(buffer_count + 1) << 40;
    buffers[buffer_count++].size = size;
    return 0;
}

static int is_allocated(uint64_t address, size_t size) {
    for (int at = 0; at < buffer_count; at++)
        if (address >= buffers[at].start && address + size <= buffers[at].start + buffers[at].size) return 1;
    return 0;
}

/* A driver's load is an average, in which the gap between two rounds of work does not show. */
static void *tell_load(void *unused) {
    uint64_t last_done = 0;
    for (int was_busy = 0, idle_looks = 3;; usleep(100000)) {
        idle_looks = queued > 0 || done - last_done > 10000 ? 0 : idle_looks + 1;
        int is_busy = idle_looks < 3;
        if (is_busy != was_busy) driver_set_load(current, is_busy ? 100 : 0);
        last_done = done;
        was_busy = is_busy;
    }
    return unused;
}

/* The first work makes a queue and loads the runtime's own kernels, and those take memory too. */
static int enqueue(size_t bytes) {
    if (!has_queue) {
        pthread_t thread;
        if (driver_allocate(current, 150 * MIB)) return OUT_OF_MEMORY;
        has_queue = pthread_create(&thread, NULL, tell_load, NULL) == 0;
    }
    queued += bytes / BYTES_PER_MICROSECOND;
    return 0;
}

int cuMemsetD32_v2(uint64_t address, unsigned value, size_t words) {
    ENTER;
    (void)value;
    return address % 4 == 0 && is_allocated(address, 4 * words) ? enqueue(4 * words) : INVALID_VALUE;
}

int cuMemcpyDtoD_v2(uint64_t to, uint64_t from, size_t size) {
    ENTER;
    return is_allocated(to, size) && is_allocated(from, size) ? enqueue(size) : INVALID_VALUE;
}

int cuCtxSynchronize(void) {
    ENTER;
    if (done > 1000000 && has_fault("crash-at-work")) raise(SIGKILL);
    while (done > 1000000 && has_fault("hang-at-work")) pause();
    usleep(queued);
    done += queued;
    queued = 0;
    return 0;
}
