/* Gets derived datatypes wrong in the way that FAULT names, in blocking sends and receives. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define MESSAGE int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm

static int is(const char *fault, MPI_Datatype type) {
    return !strcmp(getenv("FAULT"), fault) && type != MPI_CHAR;
}

/* "early" returns before reading the buffer, and sends it at the next barrier. */
static struct { const void *at; MPI_Datatype type; int peer, tag; } deferred[64];
static int waiting;

int MPI_Send(const void *at, MESSAGE) {
    if (is("early", type)) {
        deferred[waiting].at = at, deferred[waiting].type = type;
        deferred[waiting].peer = peer, deferred[waiting++].tag = tag;
        return MPI_SUCCESS;
    }
    int code = PMPI_Send(at, count, type, peer, tag, comm);
    if (is("source", type)) *(char *)at ^= 1;
    return code;
}

int MPI_Barrier(MPI_Comm comm) {
    for (int i = 0; i < waiting; i++)
        PMPI_Send(deferred[i].at, 1, deferred[i].type, deferred[i].peer, deferred[i].tag, comm);
    waiting = 0;
    return PMPI_Barrier(comm);
}

int MPI_Recv(void *at, MESSAGE, MPI_Status *status) {
    MPI_Aint first, extent;
    int bytes, end = 0;
    PMPI_Type_get_true_extent(type, &first, &extent);
    PMPI_Type_size(type, &bytes);
    char *before = malloc(bytes + 1), *after = malloc(bytes + 1);
    PMPI_Pack(at, 1, type, before, bytes, &end, comm);
    int code = PMPI_Recv(at, count, type, peer, tag, comm, status);
    end = 0;
    PMPI_Pack(at, 1, type, after, bytes, &end, comm);
    if (is("flip", type)) after[bytes / 2] ^= 4;
    if (is("drop", type)) memcpy(after + bytes / 2, before + bytes / 2, bytes - bytes / 2);
    /* Clearing the whole extent and unpacking again leaves only the gaps changed. */
    if (is("gap", type)) memset((char *)at + first, 0, extent);
    if (is("guard", type)) ((char *)at)[-1] ^= 1;
    end = 0;
    PMPI_Unpack(after, bytes, &end, at, 1, type, comm);
    free(before), free(after);
    return code;
}
