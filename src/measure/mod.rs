//! Running a job: start-up, memory, the one driver, and reporting as rows finish.

mod driver;
pub mod job;
mod progress;
pub mod reporter;
mod sampler;
mod supply;

pub use driver::Driver;
pub use progress::Progress;
