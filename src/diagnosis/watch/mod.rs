//! From the reports of a watch to its events. docs/diagnosis.md has the method.

mod description;
mod events;
mod grading;
mod intervals;
mod meanwhile;
mod recurrence;
mod reports;
mod schedule;
mod spells;
mod warnings;
mod watcher;

pub use reports::{PortNews, Reading, Report};
pub use schedule::{Cycle, Layout};
pub use watcher::{LONGEST_BACKLOG, News, Watcher};
