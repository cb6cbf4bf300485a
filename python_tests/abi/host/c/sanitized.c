/* A program to build with a sanitizer, which reports leaks at exit. */
#include <nvml.h>
#include <unistd.h>

int main(void) {
    for (int round = 0; round < 2; round++) {
        nvmlDevice_t gpu;
        nvmlValueType_t type;
        unsigned count = 0;
        unsigned long long first, last;
        if (nvmlInit() || nvmlDeviceGetHandleByIndex(0, &gpu) ||
            nvmlDeviceGetTotalEnergyConsumption(gpu, &first) ||
            nvmlDeviceGetSamples(gpu, NVML_TOTAL_POWER_SAMPLES, 0, &type, &count, NULL))
            return 2;
        do {
            usleep(300000);
            if (nvmlDeviceGetTotalEnergyConsumption(gpu, &last)) return 3;
        } while (last == first);
        if (nvmlShutdown()) return 4;
    }
    return 0;
}
