/*
 * An LD_PRELOAD library that closes device nodes, even to root. Each variable lists paths, with a
 * colon before and after each.
 *
 * DENIED: a device cgroup refuses access(2) to a node with EPERM (devcgroup_inode_permission), and
 *   KFD then refuses reads of the files in that GPU's folder (kfd_devcgroup_check_permission).
 * FORBIDDEN: the node's mode refuses it, with EACCES.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_in(const char *variable, const char *path) {
    char entry[PATH_MAX + 3];
    snprintf(entry, sizeof entry, ":%s:", path);
    return getenv(variable) && strstr(getenv(variable), entry);
}

int access(const char *path, int mode) {
    if (syscall(SYS_faccessat, AT_FDCWD, path, mode)) return -1;
    if (mode != F_OK && is_in("DENIED", path)) return errno = EPERM, -1;
    if (mode != F_OK && is_in("FORBIDDEN", path)) return errno = EACCES, -1;
    return 0;
}

ssize_t read(int fd, void *buffer, size_t size) {
    char link[40], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (getenv("DENIED") && readlink(link, path, sizeof path - 1) > 0 && path[0] == '/') {
        *strrchr(path, '/') = '\0';
        if (is_in("DENIED", path)) return errno = EPERM, -1;
    }
    return syscall(SYS_read, fd, buffer, size);
}
