/* Stands in for WSL2's /dev/dxg, under LD_PRELOAD. It follows the kernel's drivers/hv/dxgkrnl. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel.h"

struct d3dkmt_enumprocesses { LUID adapter_luid; uint32_t *buffer; uint64_t buffer_count; };

static enum outcome enum_processes(struct d3dkmt_enumprocesses *list) {
    enter("processes");
    int a = adapter_of(list->adapter_luid);
    if (a < 0 || !list->buffer_count) return INVALID;
    if (number(a, "old_kernel")) return NO_SUCH_CALL;
    uint32_t count = 0;
    each_process(p, a) {
        if (count == list->buffer_count) return TOO_SMALL;
        list->buffer[count++] = number(a, "processes.%d.thread", p);
    }
    memcpy(&list->buffer_count, &count, sizeof count);
    return DONE;
}

static enum outcome answer(uint32_t request, void *argument) {
    switch (request) {
    case _IOWR(0x47, 0x01, D3DKMT_OPENADAPTERFROMLUID): return open_adapter(argument);
    case _IOWR(0x47, 0x09, D3DKMT_QUERYADAPTERINFO): return query_info(argument);
    case _IOWR(0x47, 0x14, D3DKMT_ENUMADAPTERS2): return enum_adapters(argument);
    case _IOWR(0x47, 0x15, D3DKMT_CLOSEADAPTER): return close_adapter(argument);
    case _IOWR(0x47, 0x43, D3DKMT_QUERYSTATISTICS): return query_statistics(argument);
    case _IOWR(0x47, 0x48, struct d3dkmt_enumprocesses): return enum_processes(argument);
    default: abort();
    }
}

int ioctl(int descriptor, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) != 0x47) return syscall(SYS_ioctl, descriptor, request, argument);

    static const int errors[] = {
        [INVALID] = EINVAL, [UNSUPPORTED] = EPERM, [TOO_SMALL] = EOVERFLOW, [TIMED_OUT] = EAGAIN,
        [BAD_NAME] = ENOENT, [POWERED_OFF] = EINVAL, [NO_SUCH_CALL] = ENOTTY,
    };
    enum outcome outcome = answer(request, argument);
    if (outcome == DONE) return 0;
    /* The kernel logs every ioctl that fails. */
    note("dmesg %d", errors[outcome]);
    errno = errors[outcome];
    return -1;
}
