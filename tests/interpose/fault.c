/* Breaks MPI in the way that FAULT names, on rank FAULT_RANK (default 1), for messages of
 * FAULT_SIZE bytes (default 1024), once FAULT_AFTER (default 0) of them have been sent or received. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static long setting(const char *name, long otherwise) {
    return getenv(name) ? atol(getenv(name)) : otherwise;
}

static int is(const char *fault) {
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return !strcmp(getenv("FAULT"), fault) && rank == setting("FAULT_RANK", 1);
}

static long seen;

static int due(const char *fault, int count) {
    return is(fault) && count == setting("FAULT_SIZE", 1024) && seen++ >= setting("FAULT_AFTER", 0);
}

#define MESSAGE int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm

int MPI_Irecv(void *at, MESSAGE, MPI_Request *request) {
    if (due("error", count)) peer = 99;
    return PMPI_Irecv(at, count, type, peer, tag, comm, request);
}
