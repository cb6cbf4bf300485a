/* What the scenes share. A scene is a function that ends the process with 1 if a CHECK fails.
 *
 * The program's own open64, read and clock_gettime come before the C library's, so a scene can
 * stall, count or fail the library's calls. Nothing waits for a fixed time: the machine may be busy. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <nvml.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))
#define UNTIL(condition) while (!(condition)) usleep(1000)

/* Most clients load the library with dlopen, under which its thread-locals cost more. */
static void *library;
#define LOADED(name) ((__typeof__(&name))dlsym(library, #name))
#define nvmlDeviceGetComputeRunningProcesses_v3 LOADED(nvmlDeviceGetComputeRunningProcesses_v3)
#define nvmlDeviceGetCount_v2 LOADED(nvmlDeviceGetCount_v2)
#define nvmlDeviceGetHandleByIndex_v2 LOADED(nvmlDeviceGetHandleByIndex_v2)
#define nvmlDeviceGetIndex LOADED(nvmlDeviceGetIndex)
#define nvmlDeviceGetName LOADED(nvmlDeviceGetName)
#define nvmlDeviceGetPowerUsage LOADED(nvmlDeviceGetPowerUsage)
#define nvmlDeviceGetSamples LOADED(nvmlDeviceGetSamples)
#define nvmlDeviceGetSerial LOADED(nvmlDeviceGetSerial)
#define nvmlDeviceGetTotalEnergyConsumption LOADED(nvmlDeviceGetTotalEnergyConsumption)
#define nvmlDeviceRegisterEvents LOADED(nvmlDeviceRegisterEvents)
#define nvmlEventSetCreate LOADED(nvmlEventSetCreate)
#define nvmlEventSetFree LOADED(nvmlEventSetFree)
#define nvmlEventSetWait_v2 LOADED(nvmlEventSetWait_v2)
#define nvmlInit_v2 LOADED(nvmlInit_v2)
#define nvmlShutdown LOADED(nvmlShutdown)

/* Called before a file is opened, and before a power sensor is read. An errno fails the read. */
static void (*_Atomic on_open)(const char *path);
static int (*_Atomic on_power_read)(const char *path);
/* Seconds that are added to the two clocks, and whether to fail them, which makes Rust's std panic. */
static atomic_long date_shift, time_shift;
static int (*_Atomic clock_fails)(void);

static __thread char last_opened[1024];

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    void (*hook)(const char *) = on_open;
    if (hook) hook(path);
    snprintf(last_opened, sizeof last_opened, "%s", path);
    return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

ssize_t read(int descriptor, void *bytes, size_t size) {
    int (*hook)(const char *) = on_power_read;
    int error = hook && strstr(last_opened, "/power1_average") ? hook(last_opened) : 0;
    return error ? (errno = error, -1) : syscall(SYS_read, descriptor, bytes, size);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int (*fails)(void) = clock_fails;
    if (fails && fails()) return errno = EINVAL, -1;
    int result = syscall(SYS_clock_gettime, clock, time);
    time->tv_sec += clock == CLOCK_REALTIME ? date_shift : time_shift;
    return result;
}

static inline int in_main_thread(void) { return syscall(SYS_gettid) == getpid(); }

static inline nvmlDevice_t gpu(unsigned index) {
    nvmlDevice_t device;
    CHECK(nvmlDeviceGetHandleByIndex(index, &device) == NVML_SUCCESS);
    return device;
}

static inline unsigned gpus(void) {
    unsigned count;
    CHECK(nvmlDeviceGetCount(&count) == NVML_SUCCESS);
    return count;
}

static inline unsigned long long energy(unsigned index) {
    unsigned long long millijoules;
    CHECK(nvmlDeviceGetTotalEnergyConsumption(gpu(index), &millijoules) == NVML_SUCCESS);
    return millijoules;
}

static nvmlSample_t samples[120];

/* Fills `samples` with those after `since`, and gives their number. */
static inline unsigned sample(unsigned index, nvmlSamplingType_t kind, unsigned long long since) {
    nvmlValueType_t type;
    unsigned count = 120;
    nvmlReturn_t result = nvmlDeviceGetSamples(gpu(index), kind, since, &type, &count, samples);
    CHECK(result == NVML_SUCCESS || result == NVML_ERROR_NOT_FOUND);
    return result == NVML_SUCCESS ? count : 0;
}

/* A number from a file such as /proc/self/status. */
static inline long field(const char *path, const char *name) {
    char line[256];
    long value = -1;
    FILE *file = fopen(path, "r");
    CHECK(file);
    while (fgets(line, sizeof line, file))
        if (!strncmp(line, name, strlen(name))) value = atol(line + strlen(name));
    fclose(file);
    CHECK(value >= 0);
    return value;
}

static inline long threads(void) { return field("/proc/self/status", "Threads:"); }

struct scene {
    const char *name;
    void (*play)(void);
};
#define SCENE(name) {#name, name}

/* Plays the scene that the one argument names, and says so. */
#define PLAY(...)                                                                                  \
    int main(int count, char **arguments) {                                                        \
        CHECK((library = dlopen("libnvidia-ml.so.1", RTLD_NOW)));                                  \
        const struct scene scenes[] = {__VA_ARGS__};                                               \
        for (size_t i = 0; count == 2 && i < sizeof scenes / sizeof *scenes; i++)                  \
            if (!strcmp(arguments[1], scenes[i].name)) return scenes[i].play(), puts("done") < 0;  \
        return 2;                                                                                  \
    }
