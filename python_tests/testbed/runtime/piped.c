/* A driver for work.c that tells the pipe FAKE_USE its pid, memory and load, for a test to show. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "driver.h"

static FILE *use;
static _Atomic size_t held;

void driver_open(int device) {
    if (device != 0 || !(use = fopen(getenv("FAKE_USE"), "wb"))) abort();
}

size_t driver_available(int device, size_t total) {
    (void)device;
    return total - held;
}

/* work.c allocates only while it is idle. */
int driver_allocate(int device, size_t bytes) {
    held += bytes;
    driver_set_load(device, 0);
    return 0;
}

void driver_set_load(int device, int load) {
    (void)device;
    fprintf(use, "%d %llu %d\n", getpid(), (unsigned long long)held, load);
    fflush(use);
}
