//! What the search asks of whatever launches its trials.

use record::failure::{Failure, Result};
use record::{Loss, Record, Variables};

/// A loss puts one candidate out, and a failure ends the search.
pub type Launched<T> = Result<std::result::Result<T, Loss>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Racing,
    Confirming,
    /// Few messages, of which every byte is checked.
    CheckingData,
}

pub trait Launcher {
    /// A record with a table of `bw` and one of `latency`, or why the launch gave none.
    fn launch(&mut self, settings: &Variables, purpose: Purpose) -> Launched<Record>;
    /// Since the start.
    fn seconds(&self) -> f64;
}

/// The default must work every time, or no difference from it means anything.
pub fn launch_default(launcher: &mut dyn Launcher, purpose: Purpose) -> Result<Record> {
    launcher.launch(&Variables::new(), purpose)?.map_err(|loss| default_failed(&loss))
}

pub fn default_failed(loss: &Loss) -> Failure {
    failure!(
        "a launch with no setting changed did not succeed, so mend that first: {}",
        loss.message
    )
}
