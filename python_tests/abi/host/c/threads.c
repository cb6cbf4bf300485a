/* The library's own threads, as the host meets them. Each GPU is the sample Radeon, at 150 W. */
#include "scene.h"

#include <sched.h>

static atomic_long background_reads;

static int count_reads(const char *path) {
    (void)path;
    background_reads += !in_main_thread();
    return 0;
}

static void start(void) {
    on_power_read = count_reads;
    CHECK(nvmlInit() == NVML_SUCCESS);
}

static void say_goodbye(void) { printf("exit handler %d\n", nvmlShutdown()); }

static void *outlive_main(void *main_thread) {
    CHECK(pthread_join((pthread_t)main_thread, NULL) == 0);
    long before = background_reads;
    UNTIL(background_reads > before + 25);
    printf("last thread\n");
    return NULL;
}

/* Standard output is a pipe, so all of it is still in the buffer when the last thread ends. */
static void main_ends_first(void) {
    pthread_t thread;
    start();
    energy(0);
    atexit(say_goodbye);
    CHECK(pthread_create(&thread, NULL, outlive_main, (void *)pthread_self()) == 0);
    pthread_exit(NULL);
}

static atomic_int is_held, is_stuck;

/* Keeps the sampler in its read of the GPU on bus 3, with the file open. */
static int hold_first_gpu(const char *path) {
    if (in_main_thread() || !strstr(path, "0000:03:00.0")) return count_reads(path);
    is_stuck = 1;
    UNTIL(!is_held);
    is_stuck = 0;
    return 0;
}

static void host_closes_everything(void) {
    start();
    unsigned long long first = energy(0);
    on_power_read = hold_first_gpu;
    for (int round = 0; round < 10; round++) {
        is_held = 1;
        UNTIL(is_stuck);
        for (int descriptor = 3; descriptor < 64; descriptor++) close(descriptor);
        for (int descriptor = 3; descriptor < 8; descriptor++) CHECK(open("/proc/self/stat", O_RDONLY) == descriptor);
        is_held = 0;
        UNTIL(!is_stuck);
        usleep(20000);
        for (int descriptor = 3; descriptor < 8; descriptor++) CHECK(lseek(descriptor, 0, SEEK_CUR) == 0);
    }
    CHECK(energy(0) > first);
}

/* A reader sees the end of a pipe only when every copy of its other end is closed. */
static void no_copy_of_the_hosts_files(void) {
    int ends[2];
    char byte;
    CHECK(pipe2(ends, O_NONBLOCK) == 0);
    start();
    energy(0);
    UNTIL(background_reads > 0);
    close(ends[1]);
    CHECK(read(ends[0], &byte, 1) == 0);
}

static void address_space(void) {
    start();
    long before = field("/proc/self/status", "VmSize:");
    for (unsigned index = 0; index < gpus(); index++) {
        energy(index);
        for (nvmlSamplingType_t kind = 0; kind <= NVML_MEMORY_CLK_SAMPLES; kind++) sample(index, kind, 0);
    }
    for (unsigned index = 0; index < gpus(); index++) UNTIL(sample(index, NVML_ENC_UTILIZATION_SAMPLES, 0) > 6);
    printf("%ld\n", field("/proc/self/status", "VmSize:") - before);
}

static long sleeps_of_other_threads(void) {
    long sum = 0;
    char path[300];
    DIR *folder = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(folder));) {
        snprintf(path, sizeof path, "/proc/self/task/%s/status", entry->d_name);
        if (atoi(entry->d_name) && atoi(entry->d_name) != getpid()) sum += field(path, "voluntary_ctxt_switches:");
    }
    closedir(folder);
    return sum;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* Prints the threads, and the sensor reads and wake-ups in a second. */
static void cost(void) {
    start();
    for (unsigned index = 0; index < gpus(); index++) energy(index), sample(index, NVML_TOTAL_POWER_SAMPLES, 0);
    double began = seconds();
    long reads = background_reads, sleeps = sleeps_of_other_threads();
    UNTIL(background_reads > reads + 400);
    reads = background_reads - reads, sleeps = sleeps_of_other_threads() - sleeps;
    double took = seconds() - began;
    printf("%ld %.0f %.0f\n", threads() - 1, reads / took, sleeps / took);
}

static void nothing_changes(void) {
    start();
    for (unsigned index = 0; index < gpus(); index++) CHECK(sample(index, NVML_GPU_UTILIZATION_SAMPLES, 0) == 1);
    CHECK(gpus() == 1024 && threads() == 1);
    unsigned long long seen = samples[0].timeStamp;
    UNTIL(sample(1023, NVML_GPU_UTILIZATION_SAMPLES, seen) > 0);
}

static void alone_after_shutdown(void) {
    start();
    sample(0, NVML_TOTAL_POWER_SAMPLES, 0);
    CHECK(threads() > 1 && unshare(CLONE_NEWUSER) == -1 && errno == EINVAL);
    CHECK(nvmlShutdown() == NVML_SUCCESS);
    /* The wait for them is bounded, and this machine may be busy for longer. */
    UNTIL(threads() == 1);
    CHECK(unshare(CLONE_NEWUSER) == 0);
}

/* Without a thread, energy is power times the time between calls. */
static void no_thread(void) {
    start();
    double outer = seconds();
    unsigned long long first = energy(0);
    CHECK(sample(0, NVML_TOTAL_POWER_SAMPLES, 0) == 1);
    time_shift = date_shift = 10;
    double joules = (energy(0) - first) / 1e3;
    CHECK(joules >= 1500 && joules <= 150 * (seconds() - outer) + 1);
    CHECK(sample(0, NVML_TOTAL_POWER_SAMPLES, 0) == 2);
    UNTIL(threads() == 1);
    CHECK(background_reads == 0);
}

static void one_gpu_is_stuck(void) {
    start();
    sample(0, NVML_TOTAL_POWER_SAMPLES, 0), energy(1);
    is_held = 1;
    on_power_read = hold_first_gpu;
    UNTIL(is_stuck);
    long before = background_reads;
    UNTIL(background_reads > before + 10);
    /* Nor does it hold up a caller, or the shutdown. */
    CHECK(nvmlDeviceGetPowerUsage(gpu(0), &(unsigned){0}) == NVML_SUCCESS);
    CHECK(nvmlShutdown() == NVML_SUCCESS && is_stuck);
    is_held = 0;
    /* The watcher and the thread of the other GPU's energy remain. */
    UNTIL(threads() == 3);
}

enum { CALLERS = 8 };
static atomic_int readers;
static __thread int is_caller;

static int wait_for_all_callers(const char *path) {
    (void)path;
    if (is_caller) readers++;
    UNTIL(readers >= CALLERS);
    return 0;
}

static void *call_energy(void *unused) { return is_caller = 1, energy(0), unused; }

/* No read ends until every caller is in one. */
static void no_lock_over_a_read(void) {
    pthread_t callers[CALLERS];
    start();
    energy(0);
    on_power_read = wait_for_all_callers;
    for (int i = 0; i < CALLERS; i++) CHECK(pthread_create(&callers[i], NULL, call_energy, NULL) == 0);
    for (int i = 0; i < CALLERS; i++) CHECK(pthread_join(callers[i], NULL) == 0);
}

/* Each of these would end the process if a thread of the library's took it. */
static void signals_are_the_hosts(void) {
    sigset_t set;
    start();
    energy(0);
    for (const int *number = (int[]){SIGTERM, SIGINT, SIGUSR1, SIGALRM, 0}; *number; number++) {
        sigemptyset(&set), sigaddset(&set, *number);
        CHECK(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0 && kill(getpid(), *number) == 0);
        long before = background_reads;
        UNTIL(background_reads > before);
        CHECK(sigwaitinfo(&set, NULL) == *number);
    }
}

static void a_call_panics(void) {
    unsigned long long millijoules = 7;
    start();
    nvmlDevice_t device = gpu(0);
    clock_fails = in_main_thread;
    CHECK(nvmlDeviceGetTotalEnergyConsumption(device, &millijoules) == NVML_ERROR_UNKNOWN && millijoules == 7);
    clock_fails = NULL;
    unsigned long long first = energy(0);
    UNTIL(energy(0) > first);
    CHECK(nvmlShutdown() == NVML_SUCCESS);
}

static atomic_int clock_calls, panics;

/* A prime, so that the failures fall on each of the threads' uses of the clock in turn. */
static int every_seventh_in_background(void) {
    int fails = !in_main_thread() && ++clock_calls % 7 == 0;
    panics += fails;
    return fails;
}

static void the_sampler_panics(void) {
    start();
    energy(0), energy(1);
    clock_fails = every_seventh_in_background;
    UNTIL(panics >= 20);
    clock_fails = NULL;
    is_held = 1;
    on_power_read = hold_first_gpu;
    long before = background_reads;
    UNTIL(is_stuck && background_reads > before + 3);
    is_held = 0;
    CHECK(nvmlShutdown() == NVML_SUCCESS && threads() == 4);
}

/* As a daemon does that has shut NVML down, and reads no sensor again. */
static void main_ends_after_shutdown(void) {
    start();
    energy(0);
    CHECK(nvmlShutdown() == NVML_SUCCESS && threads() == 3);
    printf("main ends\n");
    pthread_exit(NULL);
}

PLAY(SCENE(main_ends_first), SCENE(host_closes_everything), SCENE(no_copy_of_the_hosts_files), SCENE(address_space),
     SCENE(cost), SCENE(nothing_changes), SCENE(alone_after_shutdown), SCENE(no_thread), SCENE(one_gpu_is_stuck),
     SCENE(no_lock_over_a_read), SCENE(signals_are_the_hosts), SCENE(a_call_panics), SCENE(the_sampler_panics),
     SCENE(main_ends_after_shutdown))
