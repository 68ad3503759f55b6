//! From the archive's program to the build for the MPI at hand.

use crate::cli::Request;
use crate::failure::{Result, Status, let_output_pass};
use crate::front::{self, BackEnd};
use crate::probe::launcher;
use std::ops::ControlFlow;
use std::time::Duration;

/// A launcher ends the job when one rank fails, so none may leave before the message is out.
const TIME_FOR_THE_MESSAGE: Duration = Duration::from_secs(2);

/// Returns only if there is no back end to run, or none is needed.
pub fn to_back_end(request: Result<Request>) -> ControlFlow<Status, Result<Request>> {
    if front::back_end_files().is_empty() {
        return ControlFlow::Continue(request);
    }
    let failure = match BackEnd::load() {
        Ok(back_end) => back_end.run(),
        Err(failure) => failure,
    };
    match request {
        Ok(Request::Version(title)) => {
            let (version, cause) = (super::version(), crate::units::printable(&failure.message));
            ControlFlow::Continue(Ok(Request::Print(format!(
                "{title}{version}Picked nothing: {cause}\n"
            ))))
        }
        Ok(Request::Print(_) | Request::Offline(crate::cli::Offline::List)) | Err(_) => {
            ControlFlow::Continue(request)
        }
        _ => {
            // The library may be missing on one host alone, so any rank may have to say so. The
            // others wait, and the launcher ends them if rank 0 has the same error.
            if !launcher::is_first_process() {
                let turns = if launcher::local_rank() == Some(0) { 1 } else { 2 };
                std::thread::sleep(turns * TIME_FOR_THE_MESSAGE);
            }
            let on_host =
                launcher::Launcher::detect().map(|_| format!("on {}, ", crate::probe::host_name()));
            failure!("{}{}", on_host.unwrap_or_default(), failure.message).print();
            let_output_pass();
            crate::hydra::abort(Status::Failed);
            ControlFlow::Break(Status::Failed)
        }
    }
}
