//! Which experiments compare with each other.

use super::survey::File;
use crate::experiments::{self, Experiment};
use itertools::Itertools;
use record::EITHER_FAN;
use record::catalog::{self, Heading};

pub fn of<'a>(sides: [&[File<'a>]; 2], label: Option<&str>) -> [Vec<Experiment<'a>>; 2] {
    let sides = sides.map(|side| experiments::launches(side.iter().map(|file| file.1)));
    let mut groups = experiments::group(&sides, label).into_iter();
    [(); 2].map(|()| groups.next().unwrap_or_default())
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
