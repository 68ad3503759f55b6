//! From the archive's program to the build for the MPI at hand.

use crate::front;
use bench::program::{self, Request};
use host::probe::launcher;
use record::failure::{Result, Status, let_output_pass};
use record::units::printable;
use std::time::Duration;

/// A launcher ends the job when one rank fails, so none may leave before the message is out.
const TIME_FOR_THE_MESSAGE: Duration = Duration::from_secs(2);

/// It does the work itself only if there is no back end to run, or none is needed.
pub fn run(request: Result<Request>) -> Status {
    if matches!(request, Ok(Request::RunAlone(_))) || front::back_end_files().is_empty() {
        return program::run(request);
    }
    let Err(failure) = front::run_back_end();
    match request {
        Ok(Request::Version(title)) => {
            let (version, cause) = (program::version(), printable(&failure.message));
            program::run(Ok(Request::Print(format!("{title}{version}Picked nothing: {cause}\n"))))
        }
        Ok(Request::Print(_)) | Err(_) => program::run(request),
        _ => {
            // The library may be missing on one host alone, so any rank may have to say so. The
            // others wait, and the launcher ends them if rank 0 has the same error.
            if !launcher::is_first_process() {
                let turns = if launcher::local_rank() == Some(0) { 1 } else { 2 };
                std::thread::sleep(turns * TIME_FOR_THE_MESSAGE);
            }
            let on_host =
                launcher::Launcher::detect().map(|_| format!("on {}, ", host::probe::host_name()));
            failure!("{}{}", on_host.unwrap_or_default(), failure.message).print();
            let_output_pass();
            host::hydra::abort(Status::Failed);
            Status::Failed
        }
    }
}
