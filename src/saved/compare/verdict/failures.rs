//! Jobs that failed or ended early, whatever their figures say.

use super::survey::{File, Survey, launch_name};
use super::table::Verdict;
use crate::experiments::Work;
use itertools::Itertools;
use record::units::{some_of, some_sizes};
use record::{Record, WrongData};

pub fn compare(base: &[File], new: &[File], survey: &mut Survey) {
    let before = wrong_data(base);
    let (known, fresh): (Vec<_>, Vec<_>) =
        wrong_data(new).into_iter().partition(|place| before.contains(place));
    object_to(&fresh, Verdict::Regression, "NEW", survey);
    object_to(&known, Verdict::Doubtful, "both BASE and NEW", survey);
    unfinished_jobs(base, new, survey);
    let verified = |side: &[File]| side.iter().any(|file| file.1.verify.is_some());
    if verified(base) && !verified(new) {
        survey.gaps.push("verify is only in BASE".into());
    } else if verified(base)
        && fresh.is_empty()
        && known.is_empty()
        && new.iter().all(|own| own.1.failure.is_none())
    {
        let verdict = if before.is_empty() { Verdict::Unchanged } else { Verdict::Improvement };
        survey.object(
            verdict,
            "verify found no wrong data in NEW; its times are not compared".into(),
        );
    }
}

/// It is a regression if something that always came to its end now never does.
fn unfinished_jobs(base: &[File], new: &[File], survey: &mut Survey) {
    let is_unfinished = |own: &Record| own.incomplete || own.failure.is_some();
    let failed = new.iter().filter(|own| is_unfinished(own.1) && own.1.wrong_data().is_empty());
    let failed = failed.sorted_by_key(|own| own.0).collect_vec();
    if failed.is_empty() {
        return;
    }
    let [before, after] =
        [base, new].map(|side| side.iter().map(|own| Work::of(own.1)).collect_vec());
    let never_ends = |kind: &String| {
        !before.iter().any(|own| own.may_have_failed_in(kind))
            && after.iter().any(|own| own.may_have_failed_in(kind))
            && !after.iter().any(|own| own.finished.contains(kind))
    };
    let names = failed.iter().map(|(name, record)| launch_name(name, &record.environment));
    let names = some_of(&names.collect_vec());
    let cause = failed.iter().find_map(|own| own.1.failure.as_ref());
    let cause = cause.map_or(String::new(), |own| format!(": {}", own.message));
    if before.iter().flat_map(|own| &own.finished).any(never_ends) {
        let note =
            format!("the launches in NEW fail where those in BASE did not, in {names}{cause}");
        survey.object(Verdict::Regression, note);
    } else {
        survey.object(
            Verdict::Doubtful,
            format!("a job in NEW failed or is incomplete, in {names}{cause}"),
        );
    }
}

/// A scan's links are compared one by one instead.
fn wrong_data<'a>(files: &[File<'a>]) -> Vec<WrongData<'a>> {
    let without_scan = files.iter().filter(|file| file.1.scan.is_none());
    without_scan.flat_map(|file| file.1.wrong_data()).collect()
}

/// A sentence for each benchmark.
fn object_to(places: &[WrongData], verdict: Verdict, side: &str, survey: &mut Survey) {
    for benchmark in places.iter().map(|place| place.benchmark).unique() {
        let own = places.iter().filter(|place| place.benchmark == benchmark);
        let sizes = own.filter_map(|place| place.size).sorted().dedup().collect_vec();
        let name = benchmark.map_or(String::new(), |name| format!("{name}: "));
        let at =
            if sizes.is_empty() { String::new() } else { format!(" at {}", some_sizes(&sizes)) };
        survey.object(verdict, format!("{name}data arrived wrong in {side}{at}"));
    }
}
