/* A driver for work.c, on tests/drivers' models. FAKE_SLOTS has a digit for each device's slot. */
#define _GNU_SOURCE
#include <stdio.h>

#include "../drivers_client.h"
#include "driver.h"

static _Atomic size_t held[8];
static _Atomic int loads[8];

static int slot(int device) { return getenv("FAKE_SLOTS")[device] - '0'; }

static void tell(int device) {
    char request[80], answer[ANSWER_SIZE];
    snprintf(request, sizeof request, "use %d %d %zu %d", slot(device), getpid(), held[device], loads[device]);
    if (ask_drivers(request, answer) <= 0) abort();
}

void driver_open(int device) {
    char request[32];
    snprintf(request, sizeof request, "exit %d", getpid());
    if (device == 0 && send_to_drivers(request) < 0) abort();
}

size_t driver_available(int device, size_t total) {
    char request[32], answer[ANSWER_SIZE];
    size_t used;
    snprintf(request, sizeof request, "truth %d", slot(device));
    if (ask_drivers(request, answer) <= 0) abort();
    if (sscanf(strstr(answer, "\"memory_used\""), "%*s %zu", &used) != 1) abort();
    return total - used;
}

int driver_allocate(int device, size_t bytes) {
    held[device] += bytes;
    tell(device);
    return 0;
}

void driver_set_load(int device, int load) {
    loads[device] = load;
    tell(device);
}
