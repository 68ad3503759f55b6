/* A simulated CUDA driver with FAKE_GPUS devices (default 2) of 1 GiB, for tests of our own logic.
 * Device memory is host memory. With FAKE_GPU_PROTECT set, only this driver can reach it.
 * With FAKE_GPU_ECHO set, each kernel launch is a line on stderr. With FAKE_MIG set, the devices
 * are slices of one card. Device N is on bus 0xN8, and CUDA_VISIBLE_DEVICES takes single digits. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fake_stream.h"

enum { OK = 0, NO_DEVICE = 100, NOT_READY = 600, MOST = 256 };
static struct { char *device, *shadow; size_t bytes; } allocations[MOST];
static int allocated;

char *fake_reach(const void *address) {
    const char *at = address;
    for (int i = allocated - 1; i >= 0; i--)
        if (at >= allocations[i].device && at < allocations[i].device + allocations[i].bytes)
            return allocations[i].shadow + (at - allocations[i].device);
    return (char *)at;
}

static int copy(void *into, const void *from, size_t bytes) {
    memcpy(fake_reach(into), fake_reach(from), bytes);
    return OK;
}

static int devices(void) {
    const char *mask = getenv("CUDA_VISIBLE_DEVICES"), *count = getenv("FAKE_GPUS");
    return mask && *mask ? (strlen(mask) + 1) / 2 : count ? atoi(count) : 2;
}

static int card_of(int device) { return getenv("FAKE_MIG") ? 0 : device; }
int fake_device;

int cuInit(unsigned flags) { return devices() ? OK : NO_DEVICE; }
int cuDeviceGetCount(int *count) { *count = devices(); return OK; }
int cuDeviceGet(int *device, int index) {
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    *device = mask && *mask ? mask[2 * index] - '0' : index;
    return OK;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = 0; return OK; }
int cuDeviceGetName(char *name, int room, int device) { strcpy(name, "Simulated GPU"); return OK; }
int cuDeviceGetUuid(char *uuid, int device) { memset(uuid, 0xa0 + card_of(device), 16); return OK; }
int cuDeviceGetUuid_v2(char *uuid, int device) { memset(uuid, (getenv("FAKE_MIG") ? 0xb0 : 0xa0) + device, 16); return OK; }
int cuDeviceGetPCIBusId(char *id, int room, int device) { sprintf(id, "0000:%d8:00.0", card_of(device)); return OK; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = allocations; fake_device = device; return OK; }
int cuCtxGetCurrent(void **context) { *context = allocations; return OK; }
int cuGetErrorName(int code, const char **name) { *name = code == NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_UNKNOWN"; return OK; }
int cuCtxSetCurrent(void *context) { return OK; }
int cuCtxSynchronize(void) { return OK; }
int cuMemGetInfo_v2(size_t *free, size_t *total) {
    const char *mib = getenv("FAKE_GPU_MIB");
    *free = *total = mib ? atol(mib) << 20 : atol(getenv("FAKE_GPU_GIB") ?: "1") << 30;
    return OK;
}
int cuMemcpyHtoD_v2(void *into, const void *from, size_t bytes) { return copy(into, from, bytes); }
struct plane { size_t x, y; int kind; char *host, *device; void *array; size_t pitch; };
struct planes { struct plane from, into; size_t width, height; };
static char *row_of(const struct plane *own, size_t row) {
    return (own->kind == 1 ? own->host : own->device) + (own->y + row) * own->pitch + own->x;
}
int cuMemcpy2DUnaligned_v2(const struct planes *both) {
    for (size_t row = 0; row < both->height; row++) copy(row_of(&both->into, row), row_of(&both->from, row), both->width);
    return OK;
}
int cuMemcpyDtoH_v2(void *into, const void *from, size_t bytes) { return copy(into, from, bytes); }

int cuMemAlloc_v2(char **pointer, size_t bytes) {
    int file = memfd_create("device", 0), open = PROT_READ | PROT_WRITE;
    if (allocated == MOST || ftruncate(file, bytes)) abort();
    *pointer = mmap(0, bytes, getenv("FAKE_GPU_PROTECT") ? PROT_NONE : open, MAP_SHARED, file, 0);
    allocations[allocated].device = *pointer;
    allocations[allocated].shadow = mmap(0, bytes, open, MAP_SHARED, file, 0);
    allocations[allocated++].bytes = bytes;
    close(file);
    return OK;
}

int cuMemFree_v2(char *pointer) { return OK; }
int cuMemHostRegister_v2(void *at, size_t bytes, unsigned flags) { return OK; }
int cuMemHostUnregister(void *at) { return OK; }
int cuMemAllocManaged(char **pointer, size_t bytes, unsigned flags) { *pointer = malloc(bytes); return OK; }
int cuMemPrefetchAsync(void *at, size_t bytes, int device, void *stream) { return OK; }
int cuModuleLoadData(void **module, const void *text) { return OK; }
int cuModuleGetFunction(void **function, void *module, const char *name) { return OK; }
int cuLaunchKernel(void) { return getenv("FAKE_GPU_ECHO") && write(2, "kernel\n", 7) < 0; }
int cuStreamCreate(void **stream, unsigned flags) { *stream = calloc(1, sizeof(struct stream)); return OK; }
int cuStreamDestroy_v2(void *stream) { return OK; }

static int has_reached(struct stream *stream, long transfers) {
    if (stream->ended < transfers) stream->progress(stream->communicator);
    return stream->ended < transfers ? NOT_READY : OK;
}

int cuStreamQuery(struct stream *stream) { return has_reached(stream, stream->posted); }

/* A copy on a stream happens only after its event has been polled a few times, so that code
 * which does not wait for it moves wrong data. */
static struct event { void *into; const void *from; size_t bytes; int polls; struct stream *stream; long transfers; } started;

int cuMemcpyAsync(void *into, const void *from, size_t bytes, void *stream) {
    started = (struct event){into, from, bytes, 0};
    return stream ? OK : copy(into, from, bytes);
}

int cuEventCreate(struct event **event, unsigned flags) { *event = malloc(sizeof **event); return OK; }
int cuEventDestroy_v2(struct event *event) { free(event); return OK; }
int cuEventRecord(struct event *event, struct stream *stream) {
    *event = stream->progress ? (struct event){.stream = stream, .transfers = stream->posted} : started;
    return OK;
}

int cuEventQuery(struct event *event) {
    if (event->stream) return has_reached(event->stream, event->transfers);
    return ++event->polls < 3 ? NOT_READY : copy(event->into, event->from, event->bytes);
}
