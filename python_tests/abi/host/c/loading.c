/* A program linked with -lnvidia-ml, which also opens the library by both of its names. */
#include <dlfcn.h>
#include <nvml.h>
#include <stdio.h>

int main(void) {
    nvmlDevice_t device;
    char name[NVML_DEVICE_NAME_BUFFER_SIZE];
    nvmlPciInfo_t pci;
    if (nvmlInit() || nvmlDeviceGetHandleByIndex(0, &device) ||
        nvmlDeviceGetName(device, name, sizeof name) || nvmlDeviceGetPciInfo(device, &pci))
        return 1;
    printf("%s " NVML_DEVICE_PCI_BUS_ID_FMT "\n", name, NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(&pci));

    const char *files[] = {"libnvidia-ml.so", "libnvidia-ml.so.1"};
    for (int i = 0; i < 2; i++) {
        nvmlReturn_t (*shut_down)(void) = dlsym(dlopen(files[i], RTLD_NOW), "nvmlShutdown");
        puts(nvmlErrorString(shut_down()));
    }
    return 0;
}
