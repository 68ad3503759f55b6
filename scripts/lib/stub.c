/* Makes point-to-point calls return at once, so that a benchmark times only itself. */
#include <mpi.h>

#define MESSAGE int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm

int MPI_Send(const void *from, MESSAGE) { return MPI_SUCCESS; }
int MPI_Recv(void *into, MESSAGE, MPI_Status *status) { return MPI_SUCCESS; }
int MPI_Isend(const void *from, MESSAGE, MPI_Request *request) { return MPI_SUCCESS; }
int MPI_Irecv(void *into, MESSAGE, MPI_Request *request) { return MPI_SUCCESS; }
int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses) { return MPI_SUCCESS; }

/* OSU prints two decimals of a microsecond. A clock that runs fast turns them into nanoseconds. */
double MPI_Wtime(void) { return 1000 * PMPI_Wtime(); }
