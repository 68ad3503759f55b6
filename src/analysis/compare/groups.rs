//! Which experiments compare with each other.

use crate::analysis::experiments::{self, Experiment, Launch, rounding};
use crate::catalog::{self, Heading};
use crate::results::{EITHER_FAN, Record};
use itertools::Itertools;

pub fn of<'a>(
    sides: [&[&'a Record]; 2],
    label: Option<&str>,
    notes: &mut Vec<String>,
) -> [Vec<Experiment<'a>>; 2] {
    let sides =
        sides.map(|side| without_printouts(experiments::launches(side.iter().copied()), notes));
    let mut groups = experiments::group(&sides, label).into_iter();
    [(); 2].map(|()| groups.next().unwrap_or_default())
}

/// `bw --output 1.json >1.log` saves one launch twice.
fn without_printouts<'a>(
    mut launches: Vec<Launch<'a>>,
    notes: &mut Vec<String>,
) -> Vec<Launch<'a>> {
    let exact = launches.iter().map(|own| own.run).filter(|run| rounding(run) == 0.0);
    let exact = exact.into_group_map_by(|run| (&run.benchmark, run.rows.len()));
    launches.retain(|Launch { run: table, .. }| {
        let half = rounding(table);
        let mut candidates = exact.get(&(&table.benchmark, table.rows.len())).into_iter().flatten();
        let is_printout = half > 0.0
            && candidates.any(|run| {
                table
                    .rows
                    .iter()
                    .zip(&run.rows)
                    .all(|(a, b)| a.size == b.size && (a.value - b.value).abs() <= half)
            });
        let note =
            || format!("{}: a launch saved both as a table and as JSON counts once", table.name());
        if is_printout && !notes.contains(&note()) {
            notes.push(note());
        }
        !is_printout
    });
    launches
}

fn is_fan(name: &str) -> bool {
    catalog::find(name).is_some_and(|benchmark| benchmark.heading == Heading::Fan)
}

/// The experiment of the same name, or else the only one of this benchmark on each side.
pub fn partner<'a, 'b>(
    group: &Experiment,
    own: &[Experiment],
    others: &'b [Experiment<'a>],
) -> Option<&'b Experiment<'a>> {
    let run = group.launches[0].run;
    let is_alike = |other: &Experiment| {
        let theirs = other.launches[0].run;
        let (a, b) = (run.benchmark.as_str(), theirs.benchmark.as_str());
        let fans = a == EITHER_FAN && is_fan(b) || b == EITHER_FAN && is_fan(a);
        (a == b || fans)
            && run.unit == theirs.unit
            && run.settings.variant == theirs.settings.variant
            && run.settings.via == theirs.settings.via
    };
    let alike = || others.iter().filter(|other| is_alike(other));
    let is_only = !group.is_qualified && own.iter().filter(|other| is_alike(other)).count() == 1;
    alike()
        .find(|other| other.name == group.name)
        .or(alike().exactly_one().ok().filter(|_| is_only))
}
