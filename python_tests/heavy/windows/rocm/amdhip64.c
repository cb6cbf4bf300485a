/* Stands in for HIP on the machine of `wddm.radeons`. Only some builds have the integrated GPU, which then
 * comes first: WITH_INTEGRATED=1 chooses such a one. HIP_VISIBLE_DEVICES may name one GPU. */
#include <windows.h>

static int list(const char **visible) {
    char mask[2] = "";
    GetEnvironmentVariableA("HIP_VISIBLE_DEVICES", mask, sizeof mask);
    int count = 0;
    if (getenv("WITH_INTEGRATED"))
        visible[count++] = "AMD Radeon(TM) Graphics";
    visible[count++] = "AMD Radeon RX 7900 XTX";
    if (!*mask)
        return count;
    if (atoi(mask) >= count)
        return 0;
    visible[0] = visible[atoi(mask)];
    return 1;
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
