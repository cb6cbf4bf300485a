/* Prints the first GPU's compute capability and memory. */
#include <nvml.h>
#include <stdio.h>

int main(void) {
    nvmlDevice_t gpu;
    nvmlMemory_t memory;
    int major, minor;
    nvmlReturn_t code = nvmlInit();
    if (!code) code = nvmlDeviceGetHandleByIndex(0, &gpu);
    if (!code) code = nvmlDeviceGetCudaComputeCapability(gpu, &major, &minor);
    if (!code) code = nvmlDeviceGetMemoryInfo(gpu, &memory);
    if (code) {
        fprintf(stderr, "%s\n", nvmlErrorString(code));
        return 1;
    }
    printf("%d.%d %llu\n", major, minor, (unsigned long long)memory.total);
    return 0;
}
