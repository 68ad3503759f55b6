//! Results from the paths of a command line, with a word on what could not be read.

use crate::experiments;
use crate::import::{self, Reading};
use crate::repeats::{self, Span};
use itertools::Itertools;
use record::failure::{Result, tell};
use record::units::{counted, printable};
use record::{Code, Saved};
use std::path::PathBuf;

/// A tree of years has thousands of other files.
const MOST_PASSED_OVER_NAMED: usize = 10;

/// Hands over each result, and then tells of what could not be read. Gives the files without one.
pub fn read(
    paths: &[PathBuf],
    how: Reading,
    mut take: impl FnMut(Saved) -> Result<()>,
) -> Result<Vec<PathBuf>> {
    let (mut others, mut damage, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        others.extend(import::each(path, how, &mut |saved| {
            let with = |code| saved.record.findings.iter().filter(move |own| own.is(code));
            damage.extend(with(Code::DamagedLog).cloned());
            skipped.extend(with(Code::SkippedTable).map(|own| own.message.clone()));
            take(saved)
        })?);
    }
    let words =
        |(path, reason): &(PathBuf, _)| format!("{} {reason}; it was skipped", path.display());
    let mut passed_over = others.iter().map(words).collect_vec();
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
    Ok(others.into_iter().map(|own| own.0).collect())
}

/// Within each directory, a launch counts once.
pub fn load(paths: &[PathBuf], how: Reading) -> Result<Vec<Saved>> {
    let (all, _) = load_for_grouping(paths, how, None)?;
    let directories = all.into_iter().chunk_by(|saved| saved.path.parent().map(PathBuf::from));
    let once = directories.into_iter().flat_map(|(_, results)| {
        let mut results = results.collect();
        repeats::remove(&mut results, Span::OneOccasion);
        results
    });
    Ok(once.collect())
}

/// With the files that hold no result.
pub(crate) fn load_for_grouping(
    paths: &[PathBuf],
    how: Reading,
    label: Option<&str>,
) -> Result<(Vec<Saved>, Vec<PathBuf>)> {
    let mut results = Vec::new();
    let others = read(paths, how, |mut saved| {
        // Several trees are told apart by their own names.
        let top = paths.iter().exactly_one().cloned().unwrap_or_default();
        label.inspect(|label| experiments::add_built_in_label(&mut saved, &top, label));
        let is_hidden = |label: &&str| {
            experiments::jobs(&saved.record)
                .any(|job| job.labels.get(*label).is_some_and(|own| own == record::secrets::HIDDEN))
        };
        if let Some(label) = label.filter(is_hidden) {
            fail!(
                "the label {label} of {} looks like a secret and is hidden, so it cannot tell groups apart; give the label another name",
                saved.path.display()
            );
        }
        results.push(saved);
        Ok(())
    })?;
    Ok((results, others))
}
