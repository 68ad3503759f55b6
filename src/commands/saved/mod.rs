//! The commands that work on saved results.

mod convert;
mod judging;
mod pages;
mod scan_script;

pub use convert::convert;
pub use judging::{compare, history};
pub use pages::report;
pub use scan_script::{rail_verdict, rest_of_scan};

use crate::analysis::repeats::{self, Span};
use crate::failure::{Result, tell};
use crate::import::{self, Found, Reading};
use crate::results::{Code, Saved};
use crate::units::{counted, printable};
use itertools::Itertools;
use std::path::PathBuf;

/// A tree of years has thousands of other files.
const MOST_PASSED_OVER_NAMED: usize = 10;

/// Hands over each result, and then tells of what could not be read. Gives the files without one.
fn read(
    paths: &[PathBuf],
    how: Reading,
    mut take: impl FnMut(Saved) -> Result<()>,
) -> Result<Vec<PathBuf>> {
    let (mut passed_over, mut others) = (Vec::new(), Vec::new());
    let (mut damage, mut skipped) = (Vec::new(), Vec::new());
    let mut sort = |found: Found| match found {
        Found::PassedOver(path, reason) => {
            passed_over.push(format!("{} {reason}; it was skipped", path.display()));
            others.push(path);
            Ok(())
        }
        Found::Result(saved) => {
            let with = |code| saved.record.findings.iter().filter(move |own| own.is(code));
            damage.extend(with(Code::DamagedLog).cloned());
            skipped.extend(with(Code::SkippedTable).map(|own| own.message.clone()));
            take(*saved)
        }
    };
    paths.iter().try_for_each(|path| import::each(path, how, &mut sort))?;
    let more = passed_over.len().saturating_sub(MOST_PASSED_OVER_NAMED);
    if more > 1 {
        passed_over.truncate(MOST_PASSED_OVER_NAMED);
        passed_over.push(format!("{more} more files hold no result; they were skipped"));
    }
    passed_over.extend(skipped.first().map(|first| match skipped.len() - 1 {
        0 => first.clone(),
        more => format!("{first}, so it also left out tables in {}", counted(more, "other file")),
    }));
    let notes = passed_over.into_iter().map(|message| Code::SkippedTable.note(message));
    for finding in notes.chain(damage) {
        tell(&printable(&finding.to_string()));
    }
    Ok(others)
}

/// Within each directory, a launch counts once.
fn load(paths: &[PathBuf], how: Reading) -> Result<Vec<Saved>> {
    let mut all = Vec::new();
    read(paths, how, |saved| {
        all.push(saved);
        Ok(())
    })?;
    let directories = all.into_iter().chunk_by(|saved| saved.path.parent().map(PathBuf::from));
    let once = directories.into_iter().flat_map(|(_, results)| {
        let mut results = results.collect();
        repeats::remove(&mut results, Span::OneOccasion);
        results
    });
    Ok(once.collect())
}
