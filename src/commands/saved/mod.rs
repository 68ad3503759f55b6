//! The commands that work on saved results.

mod convert;
mod judging;
mod pages;
mod scan_script;

pub use convert::convert;
pub use judging::{compare, history};
pub use pages::report;
pub use scan_script::{rail_verdict, rest_of_scan};

use crate::failure::{Result, tell};
use crate::import::{self, Found, Reading};
use crate::results::{Code, Finding, Saved};
use crate::units::printable;
use std::path::PathBuf;

/// A tree of years has thousands of other files.
const MOST_PASSED_OVER_NAMED: usize = 10;

/// Hands over each result, and then tells of what could not be read. Gives the files without one.
fn read(
    paths: &[PathBuf],
    how: Reading,
    mut take: impl FnMut(Saved) -> Result<()>,
) -> Result<Vec<PathBuf>> {
    let (mut passed_over, mut others, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
    let mut sort = |found: Found| match found {
        Found::PassedOver(path, reason) => {
            passed_over.push(format!("{} {reason}; it was skipped", path.display()));
            others.push(path);
            Ok(())
        }
        Found::Result(saved) => {
            let is_about_reading =
                |own: &&Finding| own.is(Code::DamagedLog) || own.is(Code::SkippedTable);
            remarks.extend(saved.record.findings.iter().filter(is_about_reading).cloned());
            take(*saved)
        }
    };
    paths.iter().try_for_each(|path| import::each(path, how, &mut sort))?;
    let more = passed_over.len().saturating_sub(MOST_PASSED_OVER_NAMED);
    if more > 1 {
        passed_over.truncate(MOST_PASSED_OVER_NAMED);
        passed_over.push(format!("{more} more files hold no result; they were skipped"));
    }
    for finding in
        passed_over.into_iter().map(|message| Code::SkippedTable.note(message)).chain(remarks)
    {
        tell(&printable(&finding.to_string()));
    }
    Ok(others)
}

fn load(paths: &[PathBuf], how: Reading) -> Result<Vec<Saved>> {
    let mut all = Vec::new();
    read(paths, how, |saved| {
        all.push(saved);
        Ok(())
    })?;
    Ok(all)
}
