//! Explaining a launcher that does not match the MPI library.

use comm::mpi::library;
use host::probe::launcher::{self, Launcher, SRUN};
use record::failure::Failure;
use std::io::Write;
use std::process::{Child, Command, Stdio};

fn fix(launcher: &Launcher) -> String {
    match launcher.name {
        SRUN => format!(
            "use `srun --mpi={}` (`srun --mpi=list` shows the choices)",
            library::srun_plugin()
        ),
        _ if library::PICKED.get().is_some() => {
            "use the mpirun that came with that library, or set LINKGAUGE_MPI to the path of this launcher's libmpi"
                .into()
        }
        _ => "use the mpirun that came with that library, or rebuild with MPICC set".into(),
    }
}

/// The launcher started several processes, and MPI sees each as a job of its own.
pub fn separate_jobs(launcher: &Launcher) -> Failure {
    failure!(
        "{} started separate one-rank jobs, because it does not match this program's MPI library \
         ({}); {}",
        launcher.name,
        library::name(),
        fix(launcher)
    )
}

/// Under srun without PMIx, Open MPI ends the process inside MPI_Init and advises a rebuild. Some
/// builds of it do start there, so this cannot be refused in advance. Hold it until MPI has started.
pub fn in_case_mpi_dies() -> Option<ExitNotice> {
    let launcher =
        Launcher::detect().filter(|launcher| launcher.name == SRUN && launcher.rank == 0)?;
    if library::srun_plugin() != "pmix" || launcher::offers_pmix() {
        return None;
    }
    ExitNotice::new(&format!(
        "error: {} could not start under srun without PMIx; {}",
        library::name(),
        fix(&launcher)
    ))
}

/// Prints its line to stderr if this process ends before the value is dropped.
pub struct ExitNotice(Child);

impl ExitNotice {
    fn new(line: &str) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"read -r _ || printf '%s\n' "$0" >&2"#, line]).stdin(Stdio::piped());
        shell.spawn().ok().map(Self)
    }
}

impl Drop for ExitNotice {
    fn drop(&mut self) {
        // A shell that is already gone has nothing left to say.
        let _ = self.0.stdin.as_mut().map(|pipe| pipe.write_all(b"\n"));
        let _ = self.0.wait();
    }
}
