/* Preloaded, it hands the files under OMNIVML_ROOT to tests/drivers' server at DRIVERS_SOCKET.
 * A live file is read at the moment that it is opened. A write must follow its open on one thread. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "drivers_client.h"

enum { NOT_LIVE = -1, ROOM = 2 * PATH_MAX };

/* The descriptor that this thread last opened for writing, and its file. */
static __thread int writing = -1;
static __thread char *written_path;

/* Gives the server's status. Its content goes to a new descriptor, if one is asked for. */
static int ask(const char *request, int *content) {
    char answer[ANSWER_SIZE];
    ssize_t length = ask_drivers(request, answer);
    if (length < 0) return errno;
    char *end;
    int status = (int)strtol(answer, &end, 10);
    if (status != 0 || !content) return status;
    *content = memfd_create("attribute", MFD_CLOEXEC);
    if (*content < 0 || pwrite(*content, end + 1, answer + length - (end + 1), 0) < 0) return errno;
    return 0;
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    const char *root = getenv("OMNIVML_ROOT");
    int is_modelled = root && strncmp(path, root, strlen(root)) == 0;
    int is_write = (flags & O_ACCMODE) == O_WRONLY;
    if (is_modelled && !is_write) {
        char request[ROOM];
        snprintf(request, sizeof request, "read %s", path);
        int content = -1, status = ask(request, &content);
        if (status == 0) return content;
        if (status != NOT_LIVE) return errno = status, -1;
    }
    if (is_modelled) flags &= ~O_TRUNC;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_LARGEFILE, mode);
    if (is_modelled && is_write) {
        free(written_path);
        written_path = strdup(path);
        writing = fd;
    }
    return fd;
}

ssize_t write(int fd, const void *bytes, size_t count) {
    if (fd < 0 || fd != writing) return syscall(SYS_write, fd, bytes, count);
    writing = -1;
    char request[ROOM];
    snprintf(request, sizeof request, "write %s\n%.*s", written_path, (int)count, (const char *)bytes);
    int status = ask(request, NULL);
    if (status == 0) return (ssize_t)count;
    errno = status == NOT_LIVE ? ENODEV : status;
    return -1;
}
