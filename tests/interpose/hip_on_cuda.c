/* The HIP calls that linkgauge makes, forwarded to the CUDA driver that this is linked to. Kernels
 * are built by NVRTC, where there is one. It needs the headers of neither. */
#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { HIP_L2_CACHE_SIZE = 19, CUDA_L2_CACHE_SIZE = 38, HIP_COPY_DEFAULT = 4, INVALID_VALUE = 1 };

/* The error codes that matter have the same numbers. */
#define FORWARD(hip, cuda, parameters, arguments) int cuda parameters; int hip parameters { return cuda arguments; }

int cuInit(unsigned), cuDeviceGetCount(int *), cuDevicePrimaryCtxRetain(void **, int), cuCtxSetCurrent(void *);
int cuDeviceGetAttribute(int *, int, int), cuMemcpyAsync(void *, const void *, size_t, void *), cuCtxSynchronize(void);

FORWARD(hipDeviceGetName, cuDeviceGetName, (char *name, int room, int device), (name, room, device))
FORWARD(hipDeviceGetUuid, cuDeviceGetUuid, (void *uuid, int device), (uuid, device))
FORWARD(hipDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char *id, int room, int device), (id, room, device))
FORWARD(hipDeviceSynchronize, cuCtxSynchronize, (void), ())
FORWARD(hipMemGetInfo, cuMemGetInfo_v2, (size_t *left, size_t *all), (left, all))
FORWARD(hipMalloc, cuMemAlloc_v2, (void **start, size_t bytes), (start, bytes))
FORWARD(hipMallocManaged, cuMemAllocManaged, (void **start, size_t bytes, unsigned flags), (start, bytes, flags))
FORWARD(hipFree, cuMemFree_v2, (void *start), (start))
FORWARD(hipMemPrefetchAsync, cuMemPrefetchAsync, (void *start, size_t bytes, int device, void *stream), (start, bytes, device, stream))
FORWARD(hipHostRegister, cuMemHostRegister_v2, (void *start, size_t bytes, unsigned flags), (start, bytes, flags))
FORWARD(hipHostUnregister, cuMemHostUnregister, (void *start), (start))
FORWARD(hipModuleLoadData, cuModuleLoadData, (void **module, const void *code), (module, code))
FORWARD(hipModuleGetFunction, cuModuleGetFunction, (void **kernel, void *module, const char *name), (kernel, module, name))
FORWARD(hipModuleLaunchKernel, cuLaunchKernel,
        (void *kernel, unsigned x, unsigned y, unsigned z, unsigned i, unsigned j, unsigned k, unsigned shared, void *stream, void **arguments, void **extra),
        (kernel, x, y, z, i, j, k, shared, stream, arguments, extra))
FORWARD(hipStreamCreateWithFlags, cuStreamCreate, (void **stream, unsigned flags), (stream, flags))
FORWARD(hipStreamQuery, cuStreamQuery, (void *stream), (stream))
FORWARD(hipStreamDestroy, cuStreamDestroy_v2, (void *stream), (stream))
FORWARD(hipEventCreateWithFlags, cuEventCreate, (void **event, unsigned flags), (event, flags))
FORWARD(hipEventRecord, cuEventRecord, (void *event, void *stream), (event, stream))
FORWARD(hipEventQuery, cuEventQuery, (void *event), (event))
FORWARD(hipEventDestroy, cuEventDestroy_v2, (void *event), (event))

const char *hipGetErrorName(int code) { return code == 100 ? "hipErrorNoDevice" : "hipErrorUnknown"; }
int hipGetDeviceCount(int *count) { return cuInit(0) ?: cuDeviceGetCount(count); }

int hipSetDevice(int device) {
    void *context;
    return cuDevicePrimaryCtxRetain(&context, device) ?: cuCtxSetCurrent(context);
}

int hipDeviceGetAttribute(int *value, int which, int device) {
    return which == HIP_L2_CACHE_SIZE ? cuDeviceGetAttribute(value, CUDA_L2_CACHE_SIZE, device) : INVALID_VALUE;
}

int hipMemcpyAsync(void *into, const void *from, size_t bytes, int kind, void *stream) {
    return kind == HIP_COPY_DEFAULT ? cuMemcpyAsync(into, from, bytes, stream) : INVALID_VALUE;
}

int hipMemcpy(void *into, const void *from, size_t bytes, int kind) {
    return hipMemcpyAsync(into, from, bytes, kind, NULL) ?: cuCtxSynchronize();
}

int hipMemcpy2D(char *into, size_t into_pitch, const char *from, size_t from_pitch, size_t bytes, size_t rows, int kind) {
    int error = 0;
    for (size_t row = 0; row < rows && !error; row++)
        error = hipMemcpyAsync(into + row * into_pitch, from + row * from_pitch, bytes, kind, NULL);
    return error;
}

/* Without NVRTC, as on the simulated driver, every call succeeds and the code is empty. */
#define BY_NVRTC(hip, nvrtc, parameters, arguments) int hip parameters { \
    void *library = dlopen("libnvrtc.so", RTLD_LAZY); \
    return library ? ((int (*) parameters)dlsym(library, #nvrtc)) arguments : 0; }

BY_NVRTC(hiprtcCreateProgram, nvrtcCreateProgram, (void **program, char *source, char *name, int count, char **headers, char **names),
         (program, source, name, count, headers, names))
BY_NVRTC(hiprtcCompileProgram, nvrtcCompileProgram, (void *program, int count, char **options), (program, count, options))
BY_NVRTC(hiprtcGetCodeSize, nvrtcGetPTXSize, (void *program, size_t *bytes), (program, bytes))
BY_NVRTC(hiprtcGetCode, nvrtcGetPTX, (void *program, char *code), (program, code))
BY_NVRTC(hiprtcDestroyProgram, nvrtcDestroyProgram, (void **program), (program))
