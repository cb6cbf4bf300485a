/* Stands in for HIP on the machine of `wddm.radeons`, in the order of its published hipInfo. On Windows,
 * HIP_VISIBLE_DEVICES hides GPUs but never reorders them. This knows only lists of single digits. */
#include <windows.h>

static int list(const char **visible) {
    static const char *const names[] = {"AMD Radeon(TM) Graphics", "AMD Radeon RX 7900 XTX"};
    char mask[16] = "0,1";
    GetEnvironmentVariableA("HIP_VISIBLE_DEVICES", mask, sizeof mask);
    int count = 0;
    for (int i = 0; i < 2; i++)
        if (strchr(mask, '0' + i))
            visible[count++] = names[i];
    return count;
}

int hipGetDeviceCount(int *count) {
    const char *visible[2];
    *count = list(visible);
    return 0;
}

int hipDeviceGetName(char *name, int size, int device) {
    const char *visible[2];
    if (device >= list(visible))
        return 101; /* hipErrorInvalidDevice */
    lstrcpynA(name, visible[device], size);
    return 0;
}
