//! What takes the place of `task` in a build that cannot measure.

use crate::output::exporters::Show;
use host::probe::launcher::is_first_process;
use record::failure::Status;

pub fn job<T>(_: T, _: Show) -> Box<dyn FnOnce() -> Status> {
    Box::new(|| {
        let refusal = failure!(
            "this build of linkgauge has no MPI and cannot measure; build it without \
             --no-default-features, or, if it was copied out of the archive, replace the copy with a symbolic link"
        );
        is_first_process().then(|| refusal.print());
        Status::Failed
    })
}
