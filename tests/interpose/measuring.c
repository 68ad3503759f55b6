/* Makes the file that MEASURING names once a rank has sent more messages than any start-up does. It
 * also claims CUDA support, which the simulated driver's memory does not need. */
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_AT_START = 50 };

static void count_message(void) {
    static _Atomic int sent;
    if (++sent == MOST_AT_START) close(creat(getenv("MEASURING"), 0644));
}

#define MESSAGE const void *at, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm

int MPI_Send(MESSAGE) {
    count_message();
    return PMPI_Send(at, count, type, peer, tag, comm);
}

int MPI_Isend(MESSAGE, MPI_Request *request) {
    count_message();
    return PMPI_Isend(at, count, type, peer, tag, comm, request);
}

int MPI_Startall(int count, MPI_Request *requests) { return count_message(), PMPI_Startall(count, requests); }
int MPI_Start(MPI_Request *request) { return count_message(), PMPI_Start(request); }
int MPI_Win_flush(int peer, MPI_Win window) { return count_message(), PMPI_Win_flush(peer, window); }
int MPI_Win_unlock(int peer, MPI_Win window) { return count_message(), PMPI_Win_unlock(peer, window); }
int MPI_Win_fence(int mode, MPI_Win window) { return count_message(), PMPI_Win_fence(mode, window); }
int MPI_Win_complete(MPI_Win window) { return count_message(), PMPI_Win_complete(window); }

int MPIX_Query_cuda_support(void) { return 1; }
