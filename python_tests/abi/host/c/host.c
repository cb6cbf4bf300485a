/* Hosts that treat the library badly. usage: host SCENE ROUNDS SEED; exits 0 if all went well. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <nvml.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))
#define CALL(name, ...) ((__typeof__(&name))dlsym(library, #name))(__VA_ARGS__)

enum { THREADS = 16, QUERIES = 8 };
static void *library;
static atomic_bool done;
static unsigned rounds, seed;

static void load(void) { CHECK((library = dlopen("libnvidia-ml.so.1", RTLD_NOW))); }

/* One query, whose answer must be the sample Radeon's if it succeeds. */
static nvmlReturn_t query(unsigned which) {
    nvmlDevice_t gpu;
    nvmlReturn_t result = CALL(nvmlDeviceGetHandleByIndex_v2, 0, &gpu);
    if (result) return result;
    unsigned value = 0, count = 4;
    unsigned long long energy;
    char name[64];
    nvmlMemory_t memory;
    nvmlProcessInfo_t processes[4];
    nvmlValueType_t type;
    switch (which % QUERIES) {
    case 0: CHECK((result = CALL(nvmlDeviceGetMemoryInfo, gpu, &memory)) || memory.used == 300 << 20); break;
    case 1: CHECK((result = CALL(nvmlDeviceGetPowerUsage, gpu, &value)) || value == 150000); break;
    case 2: CHECK((result = CALL(nvmlDeviceGetTemperature, gpu, 0, &value)) || value == 55); break;
    case 3: CHECK((result = CALL(nvmlDeviceGetName, gpu, name, 64)) || strstr(name, "7900")); break;
    case 4:
        result = CALL(nvmlDeviceGetComputeRunningProcesses_v3, gpu, &count, processes);
        CHECK(result || (count == 1 && processes[0].pid == 30));
        break;
    case 5: CHECK((result = CALL(nvmlDeviceGetEncoderUtilization, gpu, &value, &count)) || !value); break;
    case 6: return CALL(nvmlDeviceGetTotalEnergyConsumption, gpu, &energy);
    case 7: return CALL(nvmlDeviceGetSamples, gpu, NVML_TOTAL_POWER_SAMPLES, 0, &type, &count, NULL);
    }
    return result;
}

static void query_all(void) {
    for (unsigned which = 0; which < QUERIES; which++) CHECK(query(which) == NVML_SUCCESS);
}

/* Queries inside its own init and outside it, so the count often passes through zero. */
static void *churn(void *number) {
    unsigned state = seed + (size_t)number;
    while (!done) {
        CHECK(CALL(nvmlInit_v2) == NVML_SUCCESS);
        CHECK(query(rand_r(&state)) == NVML_SUCCESS);
        CHECK(CALL(nvmlShutdown) == NVML_SUCCESS);
        CHECK(query(rand_r(&state)) <= NVML_ERROR_UNINITIALIZED);
        usleep(rand_r(&state) % 4000);
    }
    return NULL;
}

static void forks(void) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, churn, (void *)i));
    for (unsigned round = 0; round < rounds; round++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            CHECK(query(round) <= NVML_ERROR_UNINITIALIZED);
            CHECK(CALL(nvmlInit_v2) == NVML_SUCCESS);
            query_all();
            while (CALL(nvmlShutdown) == NVML_SUCCESS) {}
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    done = 1;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    CHECK(CALL(nvmlShutdown) == NVML_ERROR_UNINITIALIZED);
}

static void reloads(void) {
    nvmlDevice_t first = NULL, gpu;
    for (unsigned round = 0; round < rounds; round++) {
        CHECK(!CALL(nvmlInit_v2) && !CALL(nvmlDeviceGetHandleByIndex_v2, 0, &gpu));
        CHECK(gpu == (first = first ? first : gpu));
        query_all();
        if (round % 2) CHECK(!CALL(nvmlShutdown) && !CALL(nvmlShutdown));
        CHECK(dlclose(library) == 0);
        usleep(1000);
        load();
    }
}

/* Takes every descriptor that is left, with a file that is no reading. */
static void use_up_descriptors(void) {
    while (open("/proc/self/stat", O_RDONLY) >= 0) {}
}

static void close_all(void) {
    for (int fd = 3; fd < 64; fd++) close(fd);
}

static void descriptors(void) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    use_up_descriptors();
    CHECK(CALL(nvmlInit_v2) == NVML_ERROR_INSUFFICIENT_RESOURCES);
    close_all();
    CHECK(CALL(nvmlInit_v2) == NVML_SUCCESS);
    use_up_descriptors();
    for (unsigned which = 0; which < 3; which++) CHECK(query(which) == NVML_ERROR_INSUFFICIENT_RESOURCES);
    close_all();
    for (unsigned round = 0; round < rounds; round++) {
        for (unsigned which = 0; which < 5; which++) CHECK(query(which) == NVML_SUCCESS);
        CHECK(open("/proc/self/stat", O_RDONLY) == 3);
        close_all();
    }
}

static void *poll_until_cancelled(void *unused) {
    for (unsigned which = 0;; which++) {
        CHECK(query(which) == NVML_SUCCESS);
        pthread_testcancel();
    }
    return unused;
}

/* As btop does to a thread that it thinks is stuck. The host then exits with the sampler running. */
static void cancels(void) {
    CHECK(CALL(nvmlInit_v2) == NVML_SUCCESS);
    for (unsigned round = 0; round < rounds; round++) {
        pthread_t thread;
        CHECK(!pthread_create(&thread, NULL, poll_until_cancelled, NULL));
        usleep(rand_r(&seed) % 2000);
        CHECK(!pthread_cancel(thread) && !pthread_join(thread, NULL));
    }
    query_all();
}

int main(int count, char **arguments) {
    CHECK(count == 4);
    rounds = atoi(arguments[2]), seed = atoi(arguments[3]);
    load();
    if (!strcmp(arguments[1], "forks")) forks();
    else if (!strcmp(arguments[1], "reloads")) reloads();
    else if (!strcmp(arguments[1], "descriptors")) descriptors();
    else if (!strcmp(arguments[1], "cancels")) cancels();
    else return 2;
    printf("%s: %u\n", arguments[1], rounds);
    return 0;
}
