/* Hosts that are unusual, but real. GPU 0 is the sample Radeon, at 150 W. */
#include "scene.h"

#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>

static atomic_int other_thread, may_call, has_returned;
/* They are looked up beforehand, since dlsym takes the loader's lock. */
static nvmlReturn_t (*init)(void), (*get_energy)(nvmlDevice_t, unsigned long long *);
static nvmlDevice_t device;

static void call_the_library(void) {
    unsigned long long millijoules;
    CHECK((device ? get_energy(device, &millijoules) : init()) == NVML_SUCCESS);
}

static void *call_when_told(void *unused) {
    other_thread = gettid();
    while (!may_call) sched_yield();
    call_the_library();
    has_returned = 1;
    return unused;
}

static int is_blocked(int thread) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(path, "r");
    if (file) (void)!fscanf(file, "%*d %*s %c", &state), fclose(file);
    return state == 'S';
}

/* $PLUGIN's constructor calls this, with the loader's lock held. */
void in_constructor(void) {
    may_call = 1;
    UNTIL(has_returned || is_blocked(other_thread));
    call_the_library();
}

static void load_the_plugin(void) {
    pthread_t thread;
    alarm(100);
    init = nvmlInit_v2, get_energy = nvmlDeviceGetTotalEnergyConsumption;
    CHECK(pthread_create(&thread, NULL, call_when_told, NULL) == 0);
    UNTIL(other_thread);
    CHECK(dlopen(getenv("PLUGIN"), RTLD_NOW) && pthread_join(thread, NULL) == 0 && has_returned);
}

static void init_in_a_constructor(void) {
    /* So that what the library does once, before it takes any lock, is behind us. */
    CHECK(nvmlShutdown() == NVML_ERROR_UNINITIALIZED);
    load_the_plugin();
    CHECK(nvmlShutdown() == NVML_SUCCESS && gpus() == 1 && nvmlShutdown() == NVML_SUCCESS);
    CHECK(nvmlShutdown() == NVML_ERROR_UNINITIALIZED);
}

static void energy_in_a_constructor(void) {
    CHECK(nvmlInit() == NVML_SUCCESS);
    device = gpu(0);
    load_the_plugin();
}

static atomic_int background_reads, policy, shares_the_cpu;
static int pinned_to;

static int note_the_sampler(const char *path) {
    cpu_set_t cpus;
    if (in_main_thread()) return 0;
    CHECK(path && sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    policy = sched_getscheduler(0);
    shares_the_cpu = CPU_ISSET(pinned_to, &cpus);
    background_reads++;
    return 0;
}

/* It is started under SCHED_FIFO. */
static void a_pinned_caller_spins(void) {
    cpu_set_t all, one;
    CHECK(sched_getscheduler(0) == SCHED_FIFO && sched_getaffinity(0, sizeof all, &all) == 0);
    CPU_ZERO(&one);
    CPU_SET(pinned_to = sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0 && nvmlInit() == NVML_SUCCESS);
    on_power_read = note_the_sampler;
    unsigned long long first = energy(0);
    for (time_t end = time(NULL) + 20; background_reads < 2;) CHECK(time(NULL) < end);
    CHECK(energy(0) > first && policy == SCHED_OTHER && shares_the_cpu == (CPU_COUNT(&all) == 1));
    CHECK(sched_getscheduler(0) == SCHED_FIFO && sched_getcpu() == pinned_to);
}

static void forbid(int call, unsigned action) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

/* Two readings that lie further apart than the sampler's are. */
static void energy_rises(void) {
    CHECK(nvmlInit() == NVML_SUCCESS);
    unsigned long long first = energy(0);
    usleep(1500000);
    CHECK(energy(0) > first + 50000);
}

static void survive_without(int call, unsigned action) {
    alarm(100);
    forbid(call, action);
    energy_rises();
    CHECK(threads() == 1);
}

static void close_range_kills_the_process(void) { survive_without(SYS_close_range, SECCOMP_RET_KILL_PROCESS); }
static void close_range_kills_the_thread(void) { survive_without(SYS_close_range, SECCOMP_RET_KILL_THREAD); }
static void a_new_thread_kills(void) { survive_without(SYS_clone3, SECCOMP_RET_KILL_PROCESS); }

static void in_a_child(void (*scene)(void)) {
    int status;
    if (fork() == 0) scene(), _exit(0);
    CHECK(wait(&status) > 0 && status == 0);
}

static void has_a_sampler(void) {
    energy_rises();
    CHECK(threads() == 3);
}

/* It is the first process of a PID namespace. Docker's filter refuses unshare with EPERM. */
static void in_a_container(void) {
    CHECK(getpid() == 1);
    forbid(SYS_unshare, SECCOMP_RET_ERRNO | EPERM);
    in_a_child(has_a_sampler);
    in_a_child(close_range_kills_the_process);
    has_a_sampler();
}

static void end_the_main_thread(void) {
    CHECK(nvmlInit() == NVML_SUCCESS);
    energy(0);
    printf("main ends\n");
    pthread_exit(NULL);
}

static void io_uring_polls(void) {
    struct io_uring_params parameters = {.flags = IORING_SETUP_SQPOLL};
    if (syscall(SYS_io_uring_setup, 8, &parameters) < 0) puts("no io_uring"), exit(0);
    CHECK(threads() == 2);
    end_the_main_thread();
}

static void two_copies_run_threads(void) {
    CHECK(nvmlInit() == NVML_SUCCESS);
    energy(0);
    void *first = library;
    CHECK((library = dlopen(getenv("COPY"), RTLD_NOW)) && library != first);
    end_the_main_thread();
}

static void fork_under_dlmopen(void) {
    CHECK((library = dlmopen(LM_ID_NEWLM, "libnvidia-ml.so.1", RTLD_NOW)));
    has_a_sampler();
    in_a_child(has_a_sampler);
}

PLAY(SCENE(init_in_a_constructor), SCENE(energy_in_a_constructor), SCENE(a_pinned_caller_spins),
     SCENE(close_range_kills_the_process), SCENE(close_range_kills_the_thread), SCENE(a_new_thread_kills),
     SCENE(in_a_container), SCENE(io_uring_polls), SCENE(two_copies_run_threads), SCENE(fork_under_dlmopen))
