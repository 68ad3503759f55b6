/* A simulated NCCL for two ranks, over one TCP connection on NCCL_SOCKET_IFNAME or else loopback.
 * As in the real one, a group starts when the one before has ended, and joining waits for good.
 * FAKE_NCCL_VERSION is its version code. With FAKE_NCCL_FAULT=flip it damages large messages,
 * and with =reset it breaks the connection at the first. It logs to stdout under NCCL_DEBUG. */
#define _GNU_SOURCE
#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake_stream.h"

enum { OK = 0, INTERNAL_ERROR = 3, INVALID_USAGE = 5, REMOTE_ERROR = 6, MOST = 1024, LARGE = 4096 };
typedef union { char bytes[128]; struct { struct sockaddr_in address; int listener; }; } id;
struct transfer { char *at; size_t bytes, moved; int is_send; long group; };
struct communicator { int socket, error; struct stream *stream; struct transfer transfers[MOST]; };

static FILE *log_file;
static const char *last_error = "";
static __thread long group, is_in_group;

__attribute__((constructor)) static void note_stdout(void) { log_file = stdout; }

static int is_set(const char *name, const char *value) { return getenv(name) && !strcmp(getenv(name), value); }
static int fail(int code, const char *text) { last_error = text; return code; }

int ncclGetVersion(int *code) { *code = getenv("FAKE_NCCL_VERSION") ? atoi(getenv("FAKE_NCCL_VERSION")) : 22809; return OK; }
const char *ncclGetErrorString(int code) { return "an error (run with NCCL_DEBUG=INFO for details)"; }
const char *ncclGetLastError(void *communicator) { return last_error; }

int ncclGetUniqueId(id *id) {
    const char *name = getenv("NCCL_SOCKET_IFNAME") ?: "lo";
    socklen_t length = sizeof id->address;
    struct ifaddrs *own;
    if (getenv("NCCL_DEBUG")) fputs("NCCL INFO\n", log_file);
    getifaddrs(&own);
    name += *name == '=';
    while (own && (strcmp(own->ifa_name, name) || !own->ifa_addr || own->ifa_addr->sa_family != AF_INET)) own = own->ifa_next;
    if (!own) return fail(INTERNAL_ERROR, "Bootstrap : no socket interface found");
    id->listener = socket(AF_INET, SOCK_STREAM, 0);
    return bind(id->listener, own->ifa_addr, length) || listen(id->listener, 1) ||
           getsockname(id->listener, (void *)&id->address, &length);
}

int ncclCommInitRank(struct communicator **made, int size, id id, int rank) {
    struct communicator *own = *made = calloc(1, sizeof *own);
    char place[2][128] = {0};
    if (size == 1) return close(id.listener);
    own->socket = rank ? socket(AF_INET, SOCK_STREAM, 0) : accept(id.listener, NULL, NULL);
    if (!rank) close(id.listener);
    while (rank && connect(own->socket, (void *)&id.address, sizeof id.address)) sleep(1);
    setsockopt(own->socket, IPPROTO_TCP, TCP_NODELAY, &size, sizeof size);
    gethostname(place[1], 64);
    snprintf(place[0], 128, "%.64s %d", getenv("NCCL_HOSTID") ?: place[1], fake_device);
    send(own->socket, place[0], 128, MSG_NOSIGNAL);
    recv(own->socket, place[1], 128, MSG_WAITALL);
    return strcmp(place[0], place[1]) ? OK : fail(INVALID_USAGE, "Duplicate GPU detected");
}

/* An empty message is one byte on the wire. */
static int has_ended(struct transfer *transfer) { return transfer->moved == (transfer->bytes ?: 1); }

static void move(struct communicator *own, struct transfer *transfer) {
    char spare = 0, *at = transfer->bytes ? transfer->at + transfer->moved : &spare;
    size_t left = (transfer->bytes ?: 1) - transfer->moved;
    if (transfer->bytes >= LARGE && is_set("FAKE_NCCL_FAULT", "reset")) shutdown(own->socket, SHUT_RDWR);
    ssize_t moved = transfer->is_send ? send(own->socket, at, left, MSG_DONTWAIT | MSG_NOSIGNAL) : recv(own->socket, at, left, MSG_DONTWAIT);
    if (moved > 0) transfer->moved += moved;
    else if (!moved || errno != EAGAIN) own->error = fail(REMOTE_ERROR, "Connection closed by remote peer");
    if (!transfer->is_send && has_ended(transfer) && transfer->bytes >= LARGE && is_set("FAKE_NCCL_FAULT", "flip")) transfer->at[1000] ^= 4;
}

static void progress(void *communicator) {
    struct communicator *own = communicator;
    struct stream *stream = own->stream;
    long first = own->transfers[stream->ended % MOST].group;
    int is_held_up[2] = {0};
    for (long n = stream->ended; n < stream->posted && own->transfers[n % MOST].group == first; n++) {
        struct transfer *transfer = &own->transfers[n % MOST];
        if (!has_ended(transfer) && !is_held_up[transfer->is_send] && !own->error) move(own, transfer);
        is_held_up[transfer->is_send] |= !has_ended(transfer);
    }
    while (stream->ended < stream->posted && has_ended(&own->transfers[stream->ended % MOST])) stream->ended++;
}

static int post(int is_send, const void *at, size_t bytes, struct communicator *own, struct stream *stream) {
    own->stream = stream, stream->communicator = own, stream->progress = progress;
    group += !is_in_group;
    own->transfers[stream->posted++ % MOST] = (struct transfer){fake_reach(at), bytes, 0, is_send, group};
    return OK;
}

int ncclGroupStart(void) { group++, is_in_group = 1; return OK; }
int ncclGroupEnd(void) { is_in_group = 0; return OK; }
int ncclSend(const void *at, size_t bytes, int type, int peer, void *own, void *stream) { return post(1, at, bytes, own, stream); }
int ncclRecv(void *at, size_t bytes, int type, int peer, void *own, void *stream) { return post(0, at, bytes, own, stream); }
int ncclCommGetAsyncError(struct communicator *own, int *error) { *error = own->error; return OK; }
int ncclCommAbort(struct communicator *own) { return close(own->socket); }
