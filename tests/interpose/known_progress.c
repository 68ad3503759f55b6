/* A transport of known behaviour: every transfer needs 2 ms, of which the share PROGRESS of the time
 * outside MPI counts. A test takes no time, and makes all time so far count. The first few are
 * faster, as on a link that allows a burst, and one is slower after the pause that follows a reduction. */
#include <mpi.h>
#include <stdlib.h>

static double posted, done;
static int transfers, has_paused;

int MPI_Allreduce(const void *from, void *into, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm) {
    has_paused = 1;
    return PMPI_Allreduce(from, into, count, type, operation, comm);
}

int MPI_Isend(const void *at, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
    posted = PMPI_Wtime(), done = 0;
    return PMPI_Isend(at, count, type, peer, tag, comm, request);
}

int MPI_Irecv(void *at, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
    posted = PMPI_Wtime(), done = 0;
    return PMPI_Irecv(at, count, type, peer, tag, comm, request);
}

int MPI_Testall(int count, MPI_Request *requests, int *has_ended, MPI_Status *statuses) {
    done = PMPI_Wtime() - posted;
    return *has_ended = 0;
}

int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses) {
    double need = ++transfers < 8 ? 1e-3 : has_paused ? 2.6e-3 : 2e-3, now = PMPI_Wtime();
    has_paused = 0;
    double left = need - done - atof(getenv("PROGRESS")) * (now - posted - done);
    while (PMPI_Wtime() < now + left) {}
    return PMPI_Waitall(count, requests, statuses);
}
