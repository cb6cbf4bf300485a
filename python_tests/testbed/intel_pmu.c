/* Stands in for the perf PMUs of i915 and xe, under LD_PRELOAD. It follows i915_pmu.c of Linux 5.15
 * to 6.12 and xe_pmu.c of 7.2, and refuses what they and the perf core refuse.
 *
 * The file $PMU holds the driver's name, the number of virtual functions or a negated errno, and for
 * each engine its GT, class, instance, SR-IOV function and load in percent. A counter is a descriptor
 * on that file, which counts the present load for the time since it was last read. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { TYPE = 23, CPU = 3, XE_ACTIVE_TICKS = 2, XE_TOTAL_TICKS = 3 };

/* By descriptor, of which a thread has one run of under 512. Each thread has its own, so a counter read from another thread is no counter. */
static __thread struct counter {
    uint64_t config, format, opened, last;
    double count;
} counters[512];

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* What an event counts in a nanosecond, or a negated errno. */
static double rate(uint64_t config) {
    char driver[8];
    int functions, gt, class, instance, function, load;
    FILE *file = fopen(getenv("PMU"), "re");
    if (!file || fscanf(file, "%7s %d", driver, &functions) != 2) abort();
    int is_xe = !strcmp(driver, "xe");
    double result = is_xe ? -ENOENT : -ENODEV;
    while (fscanf(file, "%d %d %d %d %d", &gt, &class, &instance, &function, &load) == 5) {
        /* i915 numbers a class's engines through all tiles. */
        if (!is_xe && config == (uint64_t)(class << 12 | instance << 4)) result = load / 100.0;
        int wanted = config >> 44 & 0xffff, event = config & 0xfff;
        if (!is_xe || (int)(config >> 60) != gt || (int)(config >> 20 & 0xff) != class ||
            (int)(config >> 12 & 0xff) != instance || wanted > functions)
            continue;
        /* The GPU's timestamp runs at 19.2 MHz. */
        if (event == XE_TOTAL_TICKS) result = 0.0192;
        if (event == XE_ACTIVE_TICKS && result < 0) result = 0;
        if (event == XE_ACTIVE_TICKS && wanted == function) result = 0.0192 * load / 100;
    }
    fclose(file);
    return functions < 0 ? functions : result;
}

static long open_event(struct perf_event_attr *attr, int pid, int cpu, int group, long flags) {
    if (attr->size < PERF_ATTR_SIZE_VER0) return -E2BIG;
    if (pid != -1 || cpu != CPU || group != -1 || attr->sample_period) return -EINVAL;
    if (attr->disabled || attr->read_format & ~PERF_FORMAT_TOTAL_TIME_ENABLED) abort();
    if (rate(attr->config) < 0) return rate(attr->config);
    int fd = open(getenv("PMU"), flags & PERF_FLAG_FD_CLOEXEC ? O_CLOEXEC : 0);
    if (fd < 0) abort();
    uint64_t now = nanoseconds();
    counters[fd % 512] = (struct counter){attr->config, attr->read_format, now, now, 0};
    return fd;
}

long syscall(long number, ...) {
    long a[6];
    va_list rest;
    va_start(rest, number);
    for (int n = 0; n < 6; n++) a[n] = va_arg(rest, long);
    va_end(rest);
    static long (*real)(long, ...);
    if (!real) real = dlsym(RTLD_NEXT, "syscall");
    if (number != SYS_perf_event_open) return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    /* A seccomp filter must see the call. Without attributes it opens nothing. */
    real(number, NULL, a[1], a[2], a[3], a[4]);
    if (((struct perf_event_attr *)a[0])->type != TYPE) return errno = ENOENT, -1;
    FILE *log = fopen(getenv("PMU_LOG"), "ae");
    fputc('.', log);
    fclose(log);
    long result = open_event((void *)a[0], a[1], a[2], a[3], a[4]);
    return result < 0 ? errno = -result, -1 : result;
}

ssize_t read(int fd, void *buffer, size_t size) {
    if (fd < 0 || !counters[fd % 512].opened) {
        ssize_t length = syscall(SYS_read, fd, buffer, size);
        /* The idle time of a GT that never works. It runs fast, so that no pause makes it lag. */
        if (length == 7 && size > 30 && !memcmp(buffer, "always\n", 7))
            return sprintf(buffer, "%llu\n", nanoseconds() / 10000ULL);
        return length;
    }
    struct counter *counter = &counters[fd % 512];
    uint64_t now = nanoseconds();
    counter->count += rate(counter->config) * (now - counter->last);
    counter->last = now;
    uint64_t fields[2] = {counter->count, now - counter->opened};
    size_t length = counter->format ? 16 : 8;
    if (size < length) return errno = ENOSPC, -1;
    memcpy(buffer, fields, length);
    return length;
}

int close(int fd) {
    if (fd >= 0) counters[fd % 512].opened = 0;
    return syscall(SYS_close, fd);
}

/* With $PMU_IS_LIVE the test's folders pass for the kernel's. */
int statfs64(const char *path, struct statfs64 *out) {
    long result = syscall(SYS_statfs, path, out);
    if (getenv("PMU_IS_LIVE") && strstr(path, "/event_source/")) out->f_type = SYSFS_MAGIC;
    return result;
}
