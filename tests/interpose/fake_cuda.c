/* A simulated CUDA driver with FAKE_GPUS devices (default 2) of 1 GiB, for tests of our own logic.
 * Device memory is host memory. With FAKE_GPU_PROTECT set, only this driver can reach it. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OK = 0, NO_DEVICE = 100, MOST = 256 };
static struct { char *device, *shadow; size_t bytes; } allocations[MOST];
static int allocated;

static char *reach(const void *address) {
    const char *at = address;
    for (int i = allocated - 1; i >= 0; i--)
        if (at >= allocations[i].device && at < allocations[i].device + allocations[i].bytes)
            return allocations[i].shadow + (at - allocations[i].device);
    return (char *)at;
}

static int copy(void *into, const void *from, size_t bytes) {
    memcpy(reach(into), reach(from), bytes);
    return OK;
}

static int devices(void) { return getenv("FAKE_GPUS") ? atoi(getenv("FAKE_GPUS")) : 2; }

int cuInit(unsigned flags) { return devices() ? OK : NO_DEVICE; }
int cuDeviceGetCount(int *count) { *count = devices(); return OK; }
int cuDeviceGet(int *device, int index) { *device = index; return OK; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = 0; return OK; }
int cuDeviceGetName(char *name, int room, int device) { strcpy(name, "Simulated GPU"); return OK; }
int cuDeviceGetUuid(char *uuid, int device) { memset(uuid, 0xa0 + device, 16); return OK; }
int cuDeviceGetPCIBusId(char *id, int room, int device) { sprintf(id, "0000:0%d:00.0", device); return OK; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = allocations; return OK; }
int cuCtxGetCurrent(void **context) { *context = allocations; return OK; }
int cuCtxSetCurrent(void *context) { return OK; }
int cuCtxSynchronize(void) { return OK; }
int cuMemGetInfo_v2(size_t *free, size_t *total) { *free = *total = 1 << 30; return OK; }
int cuMemcpyHtoD_v2(void *into, const void *from, size_t bytes) { return copy(into, from, bytes); }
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
int cuMemcpyAsync(void *into, const void *from, size_t bytes, void *stream) { return copy(into, from, bytes); }
