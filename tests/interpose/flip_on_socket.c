/* Flips one bit of each large piece that arrives on a socket, beneath whatever library reads it. */
#define _GNU_SOURCE
#include <sys/socket.h>

ssize_t recv(int socket, void *into, size_t room, int flags) {
    ssize_t bytes = recvfrom(socket, into, room, flags, 0, 0);
    if (room >= 100000 && bytes > 0) *(char *)into ^= 4;
    return bytes;
}
