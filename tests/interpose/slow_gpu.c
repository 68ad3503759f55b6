/* On the host SLOW_HOST, sends from the simulated GPU number SLOW_GPU run at 5 MB/s. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_slow(const void *from) {
    char host[64];
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    char *(*reach)(const void *) = dlsym(driver, "fake_reach");
    gethostname(host, sizeof host);
    return !strcmp(host, getenv("SLOW_HOST")) && reach(from) != from &&
           *(int *)dlsym(driver, "fake_device") == atoi(getenv("SLOW_GPU"));
}

int MPI_Isend(const void *from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
    if (count > 1024 && is_slow(from)) usleep(count / 5);
    return PMPI_Isend(from, count, type, peer, tag, comm, request);
}
