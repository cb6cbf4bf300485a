/*
 * Lets the stand-in for HIP in python_tests/testbed/runtime allocate through the real KFD, with the
 * calls of ROCr's libhsakmt. The modelled chips run no queue, so the load goes to the pipe FAKE_LOAD,
 * and the scene sets it.
 *
 * FAKE_NODES has each device's KFD id and render minor.
 */
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "driver.h"

static int kfd, load_pipe;
static uint32_t gpu_ids[8];
static uint64_t next_address = 1ull << 32;

static void require(int condition, const char *what) {
    if (condition) return;
    perror(what);
    abort();
}

void driver_open(int device) {
    if (device == 0) {
        kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
        load_pipe = open(getenv("FAKE_LOAD"), O_WRONLY | O_CLOEXEC);
        require(kfd >= 0 && load_pipe >= 0, "open");
    }
    char *text = getenv("FAKE_NODES"), path[32];
    for (int each = 0; each <= device; each++) {
        gpu_ids[each] = strtoul(text, &text, 10);
        snprintf(path, sizeof path, "/dev/dri/renderD%lu", strtoul(text, &text, 10));
    }
    struct kfd_ioctl_acquire_vm_args vm = {.drm_fd = open(path, O_RDWR | O_CLOEXEC), .gpu_id = gpu_ids[device]};
    require(ioctl(kfd, AMDKFD_IOC_ACQUIRE_VM, &vm) == 0, path);
}

size_t driver_available(int device, size_t total) {
    (void)total;
    struct kfd_ioctl_get_available_memory_args memory = {.gpu_id = gpu_ids[device]};
    require(ioctl(kfd, AMDKFD_IOC_AVAILABLE_MEMORY, &memory) == 0, "available memory");
    return memory.available;
}

int driver_allocate(int device, size_t bytes) {
    struct kfd_ioctl_alloc_memory_of_gpu_args buffer = {
        .va_addr = next_address,
        .size = (bytes + 4095) / 4096 * 4096,
        .gpu_id = gpu_ids[device],
        .flags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE,
    };
    if (ioctl(kfd, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &buffer)) return -1;
    next_address += buffer.size;
    struct kfd_ioctl_map_memory_to_gpu_args map = {
        .handle = buffer.handle,
        .device_ids_array_ptr = (uintptr_t)&gpu_ids[device],
        .n_devices = 1,
    };
    return ioctl(kfd, AMDKFD_IOC_MAP_MEMORY_TO_GPU, &map);
}

void driver_set_load(int device, int load) { dprintf(load_pipe, "%d %d\n", device, load); }
