// Prints the first GPU's compute capability, asked as nvcc asks it.
#include <stdio.h>

int cuInit(unsigned flags);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetAttribute(int *value, int attribute, int device);

int main(void) {
    int device, major, minor;
    if (cuInit(0) || cuDeviceGet(&device, 0)) return 1;
    if (cuDeviceGetAttribute(&major, 75, device) || cuDeviceGetAttribute(&minor, 76, device)) return 2;
    printf("%d.%d\n", major, minor);
}
