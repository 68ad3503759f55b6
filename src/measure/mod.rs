//! Running a job: start-up, memory, the one driver, and reporting as rows finish.

mod driver;
pub mod job;
pub mod reporter;
mod supply;

pub use driver::Driver;
