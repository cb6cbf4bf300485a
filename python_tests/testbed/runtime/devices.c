/*
 * A CUDA driver library that says what it is told, or with -DHIP a HIP.
 *
 * FAKE_DEVICES has a line for each device: bus id, UUID in 32 hex digits, bytes, name.
 * FAKE_FAULT makes the init `fail`, `crash`, `exit` or `hang`, or the shutdown `linger`.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

#ifdef HIP
#define cuInit hipInit
#define cuDeviceGetCount hipGetDeviceCount
#define cuDeviceGetName hipDeviceGetName
#define cuDeviceGetUuid_v2 hipDeviceGetUuid
#define cuDeviceGetPCIBusId hipDeviceGetPCIBusId
#define cuDeviceTotalMem_v2 hipDeviceTotalMem
#endif

enum { NO_DEVICE = 100, NOT_SUPPORTED = 801, UNKNOWN = 999 };

static struct { char bus_id[16], uuid[33], name[128]; size_t total; } devices[8];
static int count;

int has_fault(const char *name) {
    return getenv("FAKE_FAULT") && !strcmp(getenv("FAKE_FAULT"), name);
}

static void hang(void) {
    for (;;) pause();
}

int cuInit(unsigned flags) {
    (void)flags;
    printf("pid %d\na text with no end of line", getpid());
    fflush(stdout);
    if (has_fault("fail")) return UNKNOWN;
    if (has_fault("crash")) raise(SIGKILL);
    if (has_fault("exit")) exit(0);
    if (has_fault("hang")) hang();
    if (has_fault("linger")) atexit(hang);
    const char *text = getenv("FAKE_DEVICES");
    for (int length; text && count < 8; text += length, count++)
        if (sscanf(text, "%15s %32s %zu %127[^\n]%n", devices[count].bus_id, devices[count].uuid,
                   &devices[count].total, devices[count].name, &length) != 4)
            break;
    return count ? 0 : NO_DEVICE;
}

int cuDeviceGetCount(int *out) { return *out = count, 0; }
int cuDeviceTotalMem_v2(size_t *out, int device) { return *out = devices[device].total, 0; }

int cuDeviceGetName(char *out, int size, int device) {
    return snprintf(out, size, "%s", devices[device].name), 0;
}

int cuDeviceGetPCIBusId(char *out, int size, int device) {
    if (!strcmp(devices[device].bus_id, "none")) return NOT_SUPPORTED;
    return snprintf(out, size, "%s", devices[device].bus_id), 0;
}

int cuDeviceGetUuid_v2(unsigned char *out, int device) {
    for (int at = 0; at < 16; at++) sscanf(devices[device].uuid + 2 * at, "%2hhx", out + at);
    return 0;
}

#ifndef HIP
int cuDriverGetVersion(int *out) { return *out = 12080, 0; }

/* 75 and 76 are the two parts of the compute capability. */
int cuDeviceGetAttribute(int *out, int attribute, int device) {
    (void)device;
    return *out = attribute == 75 ? 8 : 6, 0;
}
#endif
