/* Talks to tests/drivers' server at DRIVERS_SOCKET. Its serve.rs lists the requests. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { ANSWER_SIZE = 2 * PATH_MAX };

/* Gives a connection or -1. The server takes the request when the connection is shut. */
static inline int send_to_drivers(const char *request) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, getenv("DRIVERS_SOCKET"), sizeof address.sun_path - 1);
    int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0) return -1;
    if (connect(server, (struct sockaddr *)&address, sizeof address) == 0 &&
        send(server, request, strlen(request), MSG_NOSIGNAL) >= 0)
        return server;
    close(server);
    return errno = EIO, -1;
}

/* Gives the length of the answer, which a NUL follows, or -1. */
static inline ssize_t ask_drivers(const char *request, char answer[ANSWER_SIZE]) {
    int server = send_to_drivers(request);
    if (server < 0) return -1;
    shutdown(server, SHUT_WR);
    ssize_t length = TEMP_FAILURE_RETRY(recv(server, answer, ANSWER_SIZE - 1, MSG_WAITALL));
    close(server);
    if (length <= 0) return errno = EIO, -1;
    answer[length] = 0;
    return length;
}
