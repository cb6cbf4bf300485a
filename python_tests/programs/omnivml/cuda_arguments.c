// With DRIVER, a driver that prints its arguments; without, its client. The functions are those
// with the most arguments, with floats, and with a struct that is passed by value.
#include <stdio.h>

typedef struct {
    char reserved[64];
} Handle;

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                   unsigned y, unsigned z, unsigned shared, void *stream, void *parameters,
                   void *extra);
int cuTexRefSetMipmapLevelClamp(void *texture, float least, float most);
int cuIpcOpenMemHandle_v2(void *pointer, Handle handle, unsigned flags);

#ifdef DRIVER
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                   unsigned y, unsigned z, unsigned shared, void *stream, void *parameters,
                   void *extra) {
    printf("%ld %u %u %u %u %u %u %u %ld %ld %ld\n", (long)function, grid_x, grid_y, grid_z, x, y, z,
           shared, (long)stream, (long)parameters, (long)extra);
    return 0;
}

int cuTexRefSetMipmapLevelClamp(void *texture, float least, float most) {
    printf("%g %g\n", least, most);
    return 0;
}

int cuIpcOpenMemHandle_v2(void *pointer, Handle handle, unsigned flags) {
    printf("%c %c %u\n", handle.reserved[0], handle.reserved[63], flags);
    return 0;
}
#else
int main(void) {
    Handle handle = {{[0] = 'a', [63] = 'z'}};
    return cuLaunchKernel((void *)1, 2, 3, 4, 5, 6, 7, 8, (void *)9, (void *)10, (void *)11) ||
           cuTexRefSetMipmapLevelClamp(NULL, 0.5f, 1.5f) || cuIpcOpenMemHandle_v2(NULL, handle, 7);
}
#endif
