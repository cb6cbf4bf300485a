/* A user's own job on tests/drivers' models: `job DEVICE` holds 700 MiB and works for 10 minutes. */
#include <stdlib.h>
#include <unistd.h>

#include "driver.h"

int main(int count, char **words) {
    int device = count > 1 ? atoi(words[1]) : 0;
    driver_open(0);
    driver_allocate(device, 700 << 20);
    driver_set_load(device, 90);
    sleep(600);
}
