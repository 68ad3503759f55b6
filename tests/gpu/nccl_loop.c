/* The plainest program that makes the calls of `bw --via nccl`, to hold its speed against.
 *   usage: nccl_loop BYTES WINDOWS      prints MB/s */
#include <cuda.h>
#include <mpi.h>
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) if (call) fprintf(stderr, "%s failed\n", #call), exit(1)

enum { WINDOW = 64, WARMUP = 2 };

int main(int count, char **words) {
    size_t bytes = atol(words[1]);
    int windows = atoi(words[2]), rank;
    CUcontext context;
    CUstream stream;
    CUdeviceptr buffer;
    ncclUniqueId id;
    ncclComm_t pair;
    CHECK(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) || cuMemAlloc(&buffer, bytes));
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(rank == 0 && ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(ncclCommInitRank(&pair, 2, id, rank));

    double start = 0;
    for (int window = -WARMUP; window < windows; window++) {
        char ack = 0;
        if (window == 0) start = MPI_Wtime();
        CHECK(ncclGroupStart());
        for (int message = 0; message < WINDOW; message++)
            CHECK(rank ? ncclRecv((void *)buffer, bytes, ncclChar, 0, pair, stream)
                       : ncclSend((void *)buffer, bytes, ncclChar, 1, pair, stream));
        CHECK(ncclGroupEnd() || cuStreamSynchronize(stream));
        if (rank) MPI_Send(&ack, 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
        else MPI_Recv(&ack, 1, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0) printf("%zu %f\n", bytes, (double)bytes * WINDOW * windows / (MPI_Wtime() - start) / 1e6);
    ncclCommAbort(pair);
    return MPI_Finalize();
}
