//! A launcher that belongs to another MPI.

use crate::support::*;

fn foreign(command: &str) -> Outcome {
    let launcher = if is_open_mpi() { "mpirun.mpich" } else { "mpirun.openmpi" };
    shell(&format!("{launcher} -np 2 {command}"))
}

#[test]
#[ignore = "needs both MPIs; scripts/test runs it"]
fn separate_one_rank_jobs_are_explained_once() {
    foreign("bibw").refused(&["separate one-rank jobs", "use the mpirun that came with"]);
    foreign("bibw -i x").refused(&["'x'"]);
    assert_eq!(foreign("bibw --help").ok().stdout.matches("Usage:").count(), 1);
}
