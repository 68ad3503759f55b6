/* What mpi.h gives only as macros, which the generated bindings cannot see. */
#include <mpi.h>

const MPI_Datatype linkgauge_char = MPI_CHAR;
