// A driver that prints what the CUDA runtime asks of it, as far as its first private table.
#include <stdio.h>
#include <string.h>

int cuInit(unsigned flags) {
    printf("cuInit %u\n", flags);
    return 0;
}

int cuDriverGetVersion(int *version) {
    *version = 13050;
    return 0;
}

int cuGetExportTable(const void **table, const unsigned char *id) {
    printf("cuGetExportTable %02x%02x\n", id[0], id[15]);
    // CUDA_ERROR_SYSTEM_NOT_READY, which the query-only library never gives.
    return 802;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, unsigned long flags,
                        int *status) {
    printf("cuGetProcAddress %s %d %lu\n", name, version, flags);
    *function = NULL;
    if (!strcmp(name, "cuInit")) *function = cuInit;
    if (!strcmp(name, "cuDriverGetVersion")) *function = cuDriverGetVersion;
    if (!strcmp(name, "cuGetExportTable")) *function = cuGetExportTable;
    if (!strcmp(name, "cuGetProcAddress")) *function = cuGetProcAddress_v2;
    if (status) *status = *function == NULL;
    return 0;
}
