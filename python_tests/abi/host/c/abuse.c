/* Calls every export with bad arguments. calls.inc, made from the header, has a line for each. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef HIDE_SECOND_GPU
#define HIDE_SECOND_GPU "ROCR_VISIBLE_DEVICES=0"
#endif

enum mode { NULLS, MISALIGNED, WILD, NEAR_MISS, STALE, BAD_ENUMS, EMPTY, ONE, VERSION_1, VERSION_2, VERSION_3, MODES };
enum { FENCE = 64, PATTERN = 0xa5 };
/* What a call takes. */
enum { DEVICE = 1, POINTER = 2, ALIGNED = 4 };

static enum mode mode;
static nvmlDevice_t good, stale;
static int initialised, failures, calls, buffers;
static struct { unsigned char *start; size_t size; } given[16];

/* Room for exactly one element, between two fences. */
static void *buffer(size_t size, int is_struct) {
    if (mode == NULLS) return NULL;
    size_t offset = FENCE + (mode == MISALIGNED);
    unsigned char *start = (unsigned char *)memset(malloc(size + 3 * FENCE), PATTERN, size + 3 * FENCE) + offset;
    memset(start, 0, size);
    unsigned first = is_struct && mode >= VERSION_1 ? size | (mode - ONE) << 24 : mode >= ONE;
    if (size >= sizeof first) memcpy(start, &first, sizeof first);
    given[buffers].start = start, given[buffers++].size = size;
    return start;
}

static void *wild(void) { return mode == NULLS ? NULL : (void *)(uintptr_t)0xdeadbeef00; }

static nvmlDevice_t device(void) {
    return mode == WILD ? wild() : mode == NEAR_MISS ? (void *)((char *)good + 1) : mode == STALE ? stale : good;
}

static unsigned number(void) { return mode >= ONE; }
static unsigned enumerator(void) { return mode == BAD_ENUMS ? 0x7fffffff : number(); }

static void fail(const char *name, const char *what, nvmlReturn_t result) {
    fprintf(stderr, "%s, mode %d, initialised %d: %s (%u)\n", name, mode, initialised, what, result);
    failures++;
}

static void judge(const char *name, int takes, nvmlReturn_t result) {
    calls++;
    while (buffers > 0) {
        unsigned char *start = given[--buffers].start;
        for (int i = 0; i < FENCE; i++)
            if (start[-1 - i] != PATTERN || start[given[buffers].size + i] != PATTERN)
                fail(name, "wrote outside its buffer", result);
        free(start - FENCE - (mode == MISALIGNED));
    }
    int bad_pointer = (mode == NULLS && takes & POINTER) || (mode == MISALIGNED && takes & ALIGNED);
    if (result == NVML_ERROR_UNKNOWN) fail(name, "panicked", result);
    if (bad_pointer && result == NVML_SUCCESS) fail(name, "took a bad pointer", result);
    if (!initialised) {
        if (result != NVML_ERROR_UNINITIALIZED && strcmp(name, "nvmlSystemGetNVMLVersion"))
            fail(name, "ran without init", result);
    } else if (takes & DEVICE && (mode == WILD || mode == NEAR_MISS || mode == STALE)) {
        if (result != (mode == STALE ? NVML_ERROR_GPU_IS_LOST : NVML_ERROR_INVALID_ARGUMENT))
            fail(name, "took a bad handle", result);
    }
}

static void call_all(void) {
    for (mode = 0; mode < MODES; mode++) {
#include "calls.inc"
    }
}

int main(void) {
    call_all();
    if (nvmlInit_v2() || nvmlDeviceGetHandleByIndex_v2(1, &stale) || nvmlShutdown()) return 2;
    putenv(HIDE_SECOND_GPU);
    if (nvmlInit_v2() || nvmlDeviceGetHandleByIndex_v2(0, &good)) return 2;
    initialised = 1;
    call_all();
    if (nvmlShutdown()) return 2;
    initialised = 0;
    call_all();
    printf("%d\n", calls / MODES / 3);
    return failures > 0;
}
