//! One record for several files. Each run keeps the environment of its own job.

use record::failure::Result;
use record::{Code, Environment, JobFailure, Record, Saved, Verdict, verdict};

#[derive(Default)]
pub struct Joined {
    /// A record that stays alone stays as it is.
    only: Option<Saved>,
    several: Option<Record>,
}

impl Joined {
    pub fn add(&mut self, saved: Saved) -> Result<()> {
        if self.only.is_none() && self.several.is_none() {
            self.only = Some(saved);
            return Ok(());
        }
        let joined = self.several.get_or_insert_with(|| Record::new(Environment::default()));
        self.only.take().into_iter().chain([saved]).try_for_each(|saved| append(joined, saved))
    }

    pub fn finish(mut self) -> Record {
        // Benchmarks have no verdict of their own, and their wrong data must not pass with the rest.
        if let Some(all) = self.several.as_mut().filter(|own| verdict::of(own) == Verdict::Fail) {
            all.verdict = all.verdict.and(Some(Verdict::Fail));
        }
        self.only.map(|saved| saved.record).or(self.several).unwrap_or_default()
    }
}

fn append(joined: &mut Record, saved: Saved) -> Result<()> {
    let Saved { path, record, .. } = saved;
    joined.incomplete |= record.incomplete;
    joined.verdict = joined.verdict.max(record.verdict);
    joined.failure = JobFailure::graver(joined.failure.take(), record.failure);
    if clashes(&mut joined.check, record.check)
        | clashes(&mut joined.verify, record.verify)
        | clashes(&mut joined.scan, record.scan)
        | clashes(&mut joined.sweep, record.sweep)
        | clashes(&mut joined.node, record.node)
        | clashes(&mut joined.watch, record.watch)
        | clashes(&mut joined.load, record.load)
        | clashes(&mut joined.tune, record.tune)
    {
        fail!(
            "{} and an earlier file come from the same command, such as check or scan, and one JSON file has room for only one of those; convert them one at a time, or use --format csv",
            path.display()
        );
    }
    joined.layouts.extend(record.layouts);
    // One note says that tables were skipped, however many logs have them.
    let has_note = joined.findings.iter().any(|own| own.is(Code::SkippedTable));
    joined.findings.extend(
        record.findings.into_iter().filter(|own| !(has_note && own.is(Code::SkippedTable))),
    );
    for mut run in record.runs {
        run.source.get_or_insert_with(|| path.display().to_string());
        run.environment.get_or_insert_with(|| Box::new(record.environment.clone()));
        joined.runs.push(run);
    }
    Ok(())
}

/// Moves a section into its place, and says whether one was there already.
fn clashes<T>(place: &mut Option<T>, section: Option<T>) -> bool {
    section.is_some_and(|section| place.replace(section).is_some())
}
