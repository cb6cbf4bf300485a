/* A GPU-sharing layer that works as HAMi-core does (src/libvgpu.c and src/nvml/hook.c there).
 *
 * It is preloaded, exports NVML's names, and has a dlsym that gives them for any handle. The first
 * init opens libnvidia-ml.so.1 by name; each function then calls that library's, unchecked. The
 * init counts the GPUs under a pthread_once, and the memory calls go through its own exports. */
#define _GNU_SOURCE
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <dlfcn.h>
#include <nvml.h>
#include <pthread.h>
#include <string.h>

#define QUOTA (3000ULL << 20)
#define BEHIND(name, ...) ((__typeof__(&name))plain_dlsym()(library, #name))(__VA_ARGS__)

/* How many memory calls have passed through. */
int memory_calls;
static void *library;

static void *(*plain_dlsym(void))(void *, const char *) {
  void *found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return found ? found : dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
}

static void load(void) { library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE); }
static void count(void) { nvmlDeviceGetCount_v2(&(unsigned){0}); }
static pthread_once_t loaded = PTHREAD_ONCE_INIT, counted = PTHREAD_ONCE_INIT;

#define INIT(...)                             \
  pthread_once(&loaded, load);                \
  nvmlReturn_t result = BEHIND(__VA_ARGS__);  \
  pthread_once(&counted, count);              \
  return result

nvmlReturn_t nvmlInit_v2(void) { INIT(nvmlInit_v2); }
nvmlReturn_t nvmlInitWithFlags(unsigned flags) { INIT(nvmlInitWithFlags, flags); }
nvmlReturn_t nvmlShutdown(void) { return BEHIND(nvmlShutdown); }
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) { return BEHIND(nvmlDeviceGetCount_v2, count); }
nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t gpu, unsigned *index) { return BEHIND(nvmlDeviceGetIndex, gpu, index); }
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t gpu, char *name, unsigned size) { return BEHIND(nvmlDeviceGetName, gpu, name, size); }
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *gpu) { return BEHIND(nvmlDeviceGetHandleByIndex_v2, index, gpu); }

#define MEMORY(name)                                                   \
  nvmlReturn_t result = BEHIND(name, gpu, memory);                     \
  if (result || (result = nvmlDeviceGetIndex(gpu, &(unsigned){0}))) return result; \
  memory_calls++;                                                      \
  memory->total = memory->free = QUOTA;                                \
  memory->used = 0;                                                    \
  return NVML_SUCCESS

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t gpu, nvmlMemory_t *memory) { MEMORY(nvmlDeviceGetMemoryInfo); }
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t gpu, nvmlMemory_v2_t *memory) { MEMORY(nvmlDeviceGetMemoryInfo_v2); }

#define HOOK(name) if (!strcmp(symbol, #name)) return name

void *dlsym(void *handle, const char *symbol) {
  HOOK(nvmlInit_v2);
  HOOK(nvmlInitWithFlags);
  HOOK(nvmlShutdown);
  HOOK(nvmlDeviceGetCount_v2);
  HOOK(nvmlDeviceGetIndex);
  HOOK(nvmlDeviceGetName);
  HOOK(nvmlDeviceGetHandleByIndex_v2);
  HOOK(nvmlDeviceGetMemoryInfo);
  HOOK(nvmlDeviceGetMemoryInfo_v2);
  return plain_dlsym()(handle, symbol);
}
