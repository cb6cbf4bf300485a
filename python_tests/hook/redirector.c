/* An LD_AUDIT library that, like ZLUDA's, sends every request for NVML to the file TARGET. */
#define _GNU_SOURCE
#include <link.h>
#include <string.h>

unsigned la_version(unsigned version) { return version; }

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie, (void)flag;
    return strstr(name, "libnvidia-ml.so") ? TARGET : (char *)name;
}
