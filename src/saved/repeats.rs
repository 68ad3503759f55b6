//! Launches that were saved more than once. Counted twice, they would look like launches that agree.

use crate::experiments::rounding;
use itertools::Itertools;
use record::{Run, Saved};
use std::collections::HashSet;
use std::path::PathBuf;

/// Two launches can agree in fewer rounded figures.
const ROWS_THAT_NEVER_RECUR: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    /// One side of a comparison, in which equal figures are a copy whatever the file's date.
    OneOccasion,
    ManyDates,
}

/// The index of a result, and of a run in it.
type Place = (usize, usize);

/// Keeps the first-hand copy of each table and scan, and gives the files that had another.
pub fn remove(results: &mut Vec<Saved>, span: Span) -> Vec<PathBuf> {
    let mut tables = copies(results, span);
    if span == Span::OneOccasion {
        tables.extend(printouts(results));
    }
    let scan = |index: usize| results[index].record.scan.as_ref();
    let is_repeat = |index: usize| {
        let start = |index: usize| &results[index].record.environment.started;
        let is_same = |other: usize| start(other) == start(index) && scan(other) == scan(index);
        span == Span::OneOccasion && scan(index).is_some() && (0..index).any(is_same)
    };
    let scans: HashSet<_> = (0..results.len()).filter(|&index| is_repeat(index)).collect();
    let (mut paths, mut indices) = (Vec::new(), 0..);
    results.retain_mut(|Saved { path, record, .. }| {
        let (index, count, mut runs) = (indices.next().unwrap_or(0), record.runs.len(), 0..);
        record.runs.retain(|_| runs.next().is_some_and(|run| !tables.contains(&(index, run))));
        if record.runs.len() == count && !scans.contains(&index) {
            return true;
        }
        paths.push(path.clone());
        // A log may say why the job failed, where its record cannot.
        !scans.contains(&index) && (record.has_figures() || record.failure.is_some())
    });
    paths
}

fn tables(results: &[Saved]) -> impl Iterator<Item = (Place, &Saved, &Run)> {
    let all = results.iter().enumerate().flat_map(|(index, saved)| {
        saved.record.runs.iter().enumerate().map(move |(number, run)| ((index, number), saved, run))
    });
    all.filter(|(.., run)| !run.rows.is_empty())
}

fn copies(results: &[Saved], span: Span) -> HashSet<Place> {
    let is_converted = |saved: &Saved, run: &Run| {
        run.source
            .as_ref()
            .is_some_and(|own| !own.starts_with(&format!("{}:", saved.path.display())))
    };
    let (mut first_hand, mut launches) = (HashSet::new(), HashSet::new());
    let mut repeats = HashSet::new();
    for (place, saved, run) in tables(results).sorted_by_key(|own| is_converted(own.1, own.2)) {
        let figures =
            (run.name(), run.rows.iter().map(|row| (row.size, row.value.to_bits())).collect_vec());
        let never_recurs = run.rows.len() >= ROWS_THAT_NEVER_RECUR || rounding(run) == 0.0;
        let origin = match &saved.record.environment_of(run).started {
            Some(time) => time.clone(),
            None if never_recurs && span == Span::OneOccasion => {
                saved.record.environment_of(run).hosts().join(" ")
            }
            None => run.source.clone().unwrap_or(format!("{place:?}")),
        };
        let is_beside_its_source = is_converted(saved, run) && first_hand.contains(&figures);
        if !is_converted(saved, run) {
            first_hand.insert(figures.clone());
        }
        if is_beside_its_source || !launches.insert((figures, origin)) {
            repeats.insert(place);
        }
    }
    repeats
}

/// `bw --output 1.json >1.log` saves one launch twice.
fn printouts(results: &[Saved]) -> Vec<Place> {
    let exact = tables(results).map(|own| own.2).filter(|run| rounding(run) == 0.0);
    let exact = exact.into_group_map_by(|run| (&run.benchmark, run.rows.len()));
    let is_printout = |table: &Run| {
        let half = rounding(table);
        let is_near = |run: &&Run| {
            let mut rows = table.rows.iter().zip(&run.rows);
            rows.all(|(a, b)| a.size == b.size && (a.value - b.value).abs() <= half)
        };
        half > 0.0
            && exact
                .get(&(&table.benchmark, table.rows.len()))
                .is_some_and(|all| all.iter().any(is_near))
    };
    tables(results).filter(|own| is_printout(own.2)).map(|own| own.0).collect()
}
