/* What the host does to its own process between and during calls. GPU 0 is the sample Radeon. */
#include "scene.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/time.h>

static const char *name_of(unsigned index) {
    static char name[NVML_DEVICE_NAME_BUFFER_SIZE];
    CHECK(nvmlDeviceGetName(gpu(index), name, sizeof name) == NVML_SUCCESS);
    return name;
}

/* As a launcher does for each job. The 8 GPUs make only two lists. */
static void inits_with_new_variables(int from, int to) {
    char value[32];
    for (int round = from; round < to; round++) {
        snprintf(value, sizeof value, "%d", round);
        setenv("CUDA_VISIBLE_DEVICES", value, 1);
        setenv("ROCR_VISIBLE_DEVICES", round % 2 ? "1" : "0,1,2,3,4,5,6,7", 1);
        CHECK(nvmlInit() == NVML_SUCCESS && gpus() == (round % 2 ? 1 : 8) && nvmlShutdown() == NVML_SUCCESS);
    }
}

static void variables_change(void) {
    inits_with_new_variables(0, 20);
    long before = field("/proc/self/status", "VmData:");
    inits_with_new_variables(20, 220);
    printf("%ld\n", field("/proc/self/status", "VmData:") - before);
}

/* The handle is made for a later list than the one that comes back into use. */
static void an_old_list_returns(void) {
    nvmlDevice_t handles[2];
    unsigned long long last = 0;
    unsigned index;
    for (int round = 0; round < 6; round++) {
        setenv("ROCR_VISIBLE_DEVICES", round % 2 ? "1,0" : "0", 1);
        CHECK(nvmlInit() == NVML_SUCCESS);
        if (round < 2) handles[round] = gpu(0);
        CHECK(gpu(0) == handles[round % 2] && gpu(round % 2) == handles[0]);
        if (round == 2) CHECK(nvmlDeviceGetIndex(handles[1], &index) == NVML_ERROR_GPU_IS_LOST);
        CHECK(energy(round % 2) >= last);
        UNTIL(energy(round % 2) > last + 1000);
        last = energy(round % 2);
        CHECK(nvmlShutdown() == NVML_SUCCESS);
    }
}

static atomic_int is_walking;

static int stay(struct dl_phdr_info *info, size_t size, void *data) {
    (void)info, (void)size, (void)data;
    is_walking = 1;
    return pause();
}

static void *walk_libraries(void *unused) { return dl_iterate_phdr(stay, NULL), unused; }

static void fork_before_the_first_call(void) {
    pthread_t thread;
    int status;
    CHECK(pthread_create(&thread, NULL, walk_libraries, NULL) == 0);
    UNTIL(is_walking);
    if (fork() == 0) {
        alarm(60);
        CHECK(nvmlInit() == NVML_SUCCESS && strstr(name_of(0), "7900"));
        energy(0);
        _exit(nvmlShutdown());
    }
    CHECK(wait(&status) > 0 && status == 0);
}

static void last_words(void) {
    unsigned count;
    int asked = nvmlDeviceGetCount(&count), initialised = nvmlInit();
    printf("%d %d %d\n", asked, initialised, nvmlShutdown());
}

static void leave(int signal) { (void)signal, exit(0); }

static void raise_on_sysfs(const char *path) {
    if (!strstr(path, "/sys/")) return;
    on_open = NULL;
    raise(SIGTERM);
}

static void exit_in_a_signal_handler(void) {
    atexit(last_words);
    signal(SIGTERM, leave);
    on_open = raise_on_sysfs;
    nvmlInit();
    CHECK(!"the signal came");
}

static nvmlEventSet_t empty_set(void) {
    nvmlEventSet_t set;
    CHECK(nvmlInit() == NVML_SUCCESS && nvmlEventSetCreate(&set) == NVML_SUCCESS);
    return set;
}

enum { HOUR = 3600 * 1000 };
static atomic_int signals, has_cleaned_up;

static void note(int signal) { (void)signal, signals++; }

static void signal_during_a_wait(void) {
    nvmlEventData_t data;
    sigset_t mask;
    nvmlEventSet_t set = empty_set();
    signal(SIGALRM, note);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200000}, {0, 200000}}, NULL);
    errno = ERANGE;
    CHECK(nvmlEventSetWait_v2(set, &data, HOUR) == NVML_ERROR_TIMEOUT && signals > 0 && errno == ERANGE);
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGALRM));
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static void clean_up(void *set) { has_cleaned_up = nvmlEventSetFree(set) == NVML_SUCCESS; }

static void *wait_an_hour(void *set) {
    nvmlEventData_t data;
    pthread_cleanup_push(clean_up, set);
    nvmlEventSetWait_v2(set, &data, HOUR);
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancel_during_a_wait(void) {
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, wait_an_hour, empty_set()) == 0);
    usleep(120000);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED && has_cleaned_up && nvmlShutdown() == NVML_SUCCESS);
}

static void sets_end_with_the_session(void) {
    nvmlEventData_t data;
    nvmlEventSet_t set = empty_set();
    CHECK(nvmlDeviceRegisterEvents(gpu(0), nvmlEventTypeNone, set) == NVML_SUCCESS);
    CHECK(nvmlInit() == NVML_SUCCESS && nvmlShutdown() == NVML_SUCCESS);
    CHECK(nvmlEventSetWait_v2(set, &data, 0) == NVML_ERROR_TIMEOUT);
    CHECK(nvmlShutdown() == NVML_SUCCESS);
    UNTIL(threads() == 1);
    CHECK(nvmlInit() == NVML_SUCCESS);
    CHECK(nvmlEventSetWait_v2(set, &data, 0) == NVML_ERROR_INVALID_ARGUMENT);
}

static void print_name(void) {
    CHECK(nvmlInit() == NVML_SUCCESS);
    puts(name_of(0));
    CHECK(nvmlShutdown() == NVML_SUCCESS && fflush(stdout) == 0);
}

/* As a daemon does. */
static void init_again_elsewhere(void) {
    int status;
    print_name();
    CHECK(chdir("/") == 0);
    print_name();
    close(0);
    if (fork() == 0) print_name(), _exit(0);
    CHECK(wait(&status) > 0 && status == 0);
}

static void no_free_descriptor(void) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    while (dup(1) >= 0) {}
    CHECK(nvmlInit() == NVML_ERROR_INSUFFICIENT_RESOURCES);
    for (int descriptor = 3; descriptor < 16; descriptor++) close(descriptor);
    print_name();
}

static void print_to_a_closed_pipe(void) {
    int ends[2], saved = dup(2);
    sigset_t set;
    CHECK(signal(SIGPIPE, SIG_DFL) != SIG_ERR && pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], 2) == 2);
    setenv("OMNIVML_DEVICES", "nonsense", 1);
    int first = nvmlInit();
    /* One that the host has raised for itself stays pending. */
    sigemptyset(&set), sigaddset(&set, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &set, NULL), raise(SIGPIPE);
    int second = nvmlInit();
    dup2(saved, 2);
    CHECK(first == NVML_ERROR_UNKNOWN && second == NVML_ERROR_UNKNOWN);
    CHECK(sigpending(&set) == 0 && sigismember(&set, SIGPIPE));
}

/* The kernel sets AT_SECURE for a program with file capabilities, which only root could make. */
static int is_privileged;

unsigned long getauxval(unsigned long kind) {
    extern unsigned long __getauxval(unsigned long);
    return kind == AT_SECURE ? (unsigned long)is_privileged : __getauxval(kind);
}

static void privileged(void) { is_privileged = 1, print_name(); }

static void *use_the_library(void *unused) {
    nvmlProcessInfo_t processes[4];
    unsigned count = 4;
    int result = nvmlInit();
    printf("%d\n", result);
    if (result != NVML_SUCCESS) return unused;
    name_of(0), energy(0), sample(0, NVML_ENC_UTILIZATION_SAMPLES, 0);
    CHECK(nvmlDeviceGetComputeRunningProcesses(gpu(0), &count, processes) == NVML_SUCCESS);
    return unused;
}

/* The size that the manual asks for. */
static void small_stack(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, 128 << 10) == 0);
    CHECK(pthread_create(&thread, &attributes, use_the_library, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static int interruptions = 2;

static int interrupt(const char *path) { return (void)path, interruptions-- > 0 ? EINTR : 0; }

static void interrupted_reads_and_errno(void) {
    unsigned milliwatts;
    char serial[NVML_DEVICE_SERIAL_BUFFER_SIZE];
    on_power_read = interrupt;
    errno = ERANGE;
    CHECK(nvmlInit() == NVML_SUCCESS && errno == ERANGE);
    CHECK(nvmlDeviceGetPowerUsage(gpu(0), &milliwatts) == NVML_SUCCESS && errno == ERANGE);
    CHECK(milliwatts == 150000 && interruptions < 0);
    CHECK(nvmlDeviceGetSerial(gpu(0), serial, sizeof serial) == NVML_ERROR_NOT_SUPPORTED && errno == ERANGE);
    CHECK(nvmlShutdown() == NVML_SUCCESS && errno == ERANGE);
}

static unsigned long long date(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000ull + now.tv_nsec / 1000;
}

static void samples_after_a_long_shutdown(void) {
    CHECK(nvmlInit() == NVML_SUCCESS);
    UNTIL(sample(0, NVML_TOTAL_POWER_SAMPLES, 0) >= 3);
    CHECK(nvmlShutdown() == NVML_SUCCESS);
    time_shift = date_shift = 27;
    unsigned long long restart = date();
    CHECK(nvmlInit() == NVML_SUCCESS && sample(0, NVML_TOTAL_POWER_SAMPLES, 0) > 0);
    CHECK(samples[0].timeStamp >= restart);
}

static void samples_after_the_clock_goes_back(void) {
    unsigned count;
    CHECK(nvmlInit() == NVML_SUCCESS);
    UNTIL((count = sample(0, NVML_TOTAL_POWER_SAMPLES, 0)) >= 3);
    unsigned long long seen = samples[count - 1].timeStamp;
    date_shift = -3600;
    CHECK((count = sample(0, NVML_TOTAL_POWER_SAMPLES, seen)) >= 3);
    for (unsigned i = 1; i < count; i++) CHECK(samples[i - 1].timeStamp < samples[i].timeStamp);
    seen = samples[count - 1].timeStamp;
    CHECK(seen <= date());
    UNTIL(sample(0, NVML_TOTAL_POWER_SAMPLES, seen) > 0);
    CHECK(samples[0].timeStamp > seen);
}

/* $SWAP puts another board in the slot, and the first one back when it is run again. */
static void another_board_takes_the_slot(void) {
    unsigned milliwatts;
    CHECK(nvmlInit() == NVML_SUCCESS);
    nvmlDevice_t first = gpu(0);
    UNTIL(energy(0) > 1000);
    CHECK(nvmlShutdown() == NVML_SUCCESS && system("$SWAP") == 0 && nvmlInit() == NVML_SUCCESS);
    nvmlDevice_t second = gpu(0);
    CHECK(nvmlDeviceGetPowerUsage(first, &milliwatts) == NVML_ERROR_GPU_IS_LOST);
    CHECK(second != first && energy(0) == 0);
    CHECK(nvmlShutdown() == NVML_SUCCESS && system("$SWAP") == 0 && nvmlInit() == NVML_SUCCESS);
    CHECK(gpu(0) == first && nvmlDeviceGetPowerUsage(second, &milliwatts) == NVML_ERROR_GPU_IS_LOST);
}

PLAY(SCENE(variables_change), SCENE(an_old_list_returns), SCENE(fork_before_the_first_call),
     SCENE(exit_in_a_signal_handler), SCENE(signal_during_a_wait), SCENE(cancel_during_a_wait),
     SCENE(sets_end_with_the_session), SCENE(init_again_elsewhere), SCENE(no_free_descriptor),
     SCENE(print_to_a_closed_pipe), SCENE(privileged), SCENE(small_stack), SCENE(interrupted_reads_and_errno),
     SCENE(samples_after_a_long_shutdown), SCENE(samples_after_the_clock_goes_back),
     SCENE(another_board_takes_the_slot))
