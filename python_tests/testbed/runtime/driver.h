/* What the stand-ins need of the system and of a driver. A device is the runtime's ordinal. */
#include <stddef.h>

#ifdef _WIN32
#define SIGKILL SIGABRT
#define pause() sleep(1000)
#endif

void driver_open(int device);
size_t driver_available(int device, size_t total);
/* Gives 0 if the memory is now held, as it is until the process ends. */
int driver_allocate(int device, size_t bytes);
/* In percent. It falls to 0 by itself when the process ends. */
void driver_set_load(int device, int load);
